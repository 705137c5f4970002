/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the recording domain knows of itself: its symbols and its processes. */
#ifndef XP_LOCAL_H
#define XP_LOCAL_H

#include <linux/perf_event.h>

#include "capture/sink.h"
#include "unwind/unwind.h"

/* local_symbols.c */
struct xp_local_symbols {
	uint16_t domain;
	uint64_t kernel; /* the table's id, or 0 */
	struct xp_orc_location orc;
	struct xp_buffer modules; /* their names and addresses, when last seen */
	uint64_t modules_seen_at;
};

/* These take over the user's table, if there is one. */
void xp_emit_xen_symbols(struct xp_sink *output, struct xp_symtab *given, const char *build_id);
void xp_emit_own_symbols(struct xp_sink *output, struct xp_symtab *given, struct xp_local_symbols *symbols);
/* Emit a new table if the modules have changed, and say so. now is by the recording's clock. */
bool xp_track_modules(struct xp_sink *output, struct xp_local_symbols *symbols, uint64_t now);

/* perf_ring.c */
struct xp_perf_ring {
	int fd;
	struct perf_event_mmap_page *page; /* NULL while it is closed */
	size_t size;
	uint64_t mark;
};

typedef void xp_perf_handler(void *context, const struct perf_event_header *record);

/* With less than the size if no more may be locked. Sets errno. */
bool xp_perf_open(struct xp_perf_ring *ring, struct perf_event_attr attr, bool children_only, unsigned int cpu,
		  size_t size, int epoll);
/* Note how far the kernel has written, and return how much that is; a drain goes no further. */
uint64_t xp_perf_mark(struct xp_perf_ring *ring);
void xp_perf_drain(struct xp_perf_ring *ring, xp_perf_handler *handler, void *context);
void xp_perf_close(struct xp_perf_ring *ring);

/* tasks.c and proc_scan.c. A time in the recording is CLOCK_MONOTONIC_RAW + offset. */
struct xp_tasks;

/* Emits every process, or none, and from then on each change. Its descriptors join the epoll set. */
struct xp_tasks *xp_tasks_open(struct xp_sink *output, int epoll, uint64_t offset, bool children_only);
/* Emit every process again, for a new file. */
void xp_tasks_describe(struct xp_tasks *tasks);
void xp_tasks_collect(struct xp_tasks *tasks, uint64_t offset);
void xp_tasks_close(struct xp_tasks *tasks);

void xp_scan_processes(struct xp_sink *output, uint64_t time);
/* The identity of the file behind a mapping; "?" if it can no longer be told. */
void xp_identify_mapping(const struct xp_fact *mapping, uint64_t inode, char identity[XP_IDENTITY_SIZE]);

#endif
