/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A perf event on one CPU, and the ring that the kernel writes its records into. */
#ifndef XP_CAPTURE_PERF_RING_H
#define XP_CAPTURE_PERF_RING_H

#include <linux/perf_event.h>

#include "base/base.h"
#include "base/system.h"

/* An event and its ring. One that is all zero is closed. */
struct xp_perf_ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL while it is closed */
	size_t size;			   /* of its data */
	uint64_t mark;
	XP_VECTOR(int) attached; /* other events that write into it */
};

/* Takes one record, which is valid only during the call. */
typedef void xp_perf_handler(void *context, const struct perf_event_header *record);

/*
 * The ring is smaller than size if no more memory may be locked. Its descriptor joins the epoll set, and wakes that at
 * the attr's watermark or else when it is a quarter full. Sets errno.
 */
bool xp_perf_open(struct xp_perf_ring *ring, struct perf_event_attr attr, bool children_only, unsigned int cpu,
		  size_t size, int epoll);
/* Have the same event of those threads, and of all that they start, write into it from now on. Sets errno. */
bool xp_perf_attach(struct xp_perf_ring *ring, struct perf_event_attr attr, unsigned int cpu,
		    const struct xp_pids *threads);
/* Have another event of the whole CPU write into it. Sets errno. */
bool xp_perf_join(struct xp_perf_ring *ring, struct perf_event_attr attr, unsigned int cpu);
/* Give PERF_EVENT_IOC_ENABLE or _DISABLE to all that write into it. */
void xp_perf_switch(const struct xp_perf_ring *ring, unsigned long request);
void xp_perf_detach(struct xp_perf_ring *ring);
/*
 * An event of our own that is off, and that no child inherits; or -1. Where a child has inherited every event, Linux
 * may swap its set with ours at a task switch. Its exec then uses up our enable_on_exec, and later children go
 * unsampled.
 */
int xp_perf_open_anchor(uint32_t type, uint64_t config);
/* Note how far the kernel has written, and return how many bytes are waiting; a drain goes no further. */
uint64_t xp_perf_mark(struct xp_perf_ring *ring);
void xp_perf_drain(struct xp_perf_ring *ring, xp_perf_handler *handler, void *context);
/* Drop the records that are waiting. */
void xp_perf_discard(struct xp_perf_ring *ring);
/* Read the second value of an event whose read_format asks for just one beside the count. */
bool xp_perf_read_extra(const struct xp_perf_ring *ring, uint64_t *value);
void xp_perf_close(struct xp_perf_ring *ring);

#endif
