// SPDX-License-Identifier: GPL-2.0-or-later
/* The consumer's side of a perf event's ring. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "capture/perf_ring.h"
#include "capture/poll_set.h"

enum { MIN_RING_SIZE = 64 << 10, THIS_PROCESS = 0, EVERY_PROCESS = -1, ANY_CPU = -1, NO_GROUP = -1 };
enum { CACHE_LINE_SIZE = 64, FETCHED_SIZE = 1536 };

/* The data lies behind one page of control fields. */
static size_t mapped_size(const struct xp_perf_ring *ring)
{
	return (size_t)getpagesize() + ring->size;
}

/* errno is ENOMEM if a smaller ring might do. */
static bool open_and_map(struct xp_perf_ring *ring, struct perf_event_attr attr, int pid, unsigned int cpu)
{
	if (!attr.wakeup_watermark)
		attr.wakeup_watermark = (uint32_t)(ring->size / 4);
	ring->fd = (int)syscall(SYS_perf_event_open, &attr, pid, cpu, NO_GROUP, PERF_FLAG_FD_CLOEXEC);
	if (ring->fd < 0)
		return false;

	void *page = mmap(NULL, mapped_size(ring), PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

	if (page == MAP_FAILED) {
		close(ring->fd);
		errno = ENOMEM;
		return false;
	}
	ring->page = page;
	return true;
}

static void set_clock(struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC_RAW;
}

bool xp_perf_open(struct xp_perf_ring *ring, struct perf_event_attr attr, bool children_only, unsigned int cpu,
		  size_t size, int epoll)
{
	set_clock(&attr);
	attr.watermark = 1;
	if (children_only) {
		/* Children inherit an event that is off, and their exec turns it on; our own copy stays off. */
		attr.disabled = 1;
		attr.inherit = 1;
		attr.enable_on_exec = 1;
	}

	*ring = (struct xp_perf_ring){.size = MAX(size, (size_t)getpagesize())};
	while (!open_and_map(ring, attr, children_only ? THIS_PROCESS : EVERY_PROCESS, cpu)) {
		if (errno != ENOMEM || ring->size <= MIN_RING_SIZE)
			return false;
		ring->size /= 2;
	}
	xp_epoll_add(epoll, ring->fd);
	return true;
}

/* Returns its descriptor, which the ring keeps; or -1. */
static int add_writer(struct xp_perf_ring *ring, struct perf_event_attr *attr, unsigned int cpu, pid_t thread)
{
	const int fd = (int)syscall(SYS_perf_event_open, attr, thread, cpu, NO_GROUP, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -1;

	int *slot = xp_push(&ring->attached);

	if (!slot) {
		close(fd);
		errno = ENOMEM;
		return -1;
	}
	*slot = fd;
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) ? -1 : fd;
}

static bool attach_thread(struct xp_perf_ring *ring, struct perf_event_attr *attr, unsigned int cpu, pid_t thread)
{
	const int fd = add_writer(ring, attr, cpu, thread);

	return fd < 0 ? errno == ESRCH : !ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

bool xp_perf_join(struct xp_perf_ring *ring, struct perf_event_attr attr, unsigned int cpu)
{
	set_clock(&attr);
	return add_writer(ring, &attr, cpu, EVERY_PROCESS) >= 0;
}

void xp_perf_switch(const struct xp_perf_ring *ring, unsigned long request)
{
	if (!ring->page)
		return;
	ioctl(ring->fd, request, 0);
	xp_each (fd, &ring->attached)
		ioctl(*fd, request, 0);
}

bool xp_perf_attach(struct xp_perf_ring *ring, struct perf_event_attr attr, unsigned int cpu,
		    const struct xp_pids *threads)
{
	set_clock(&attr);
	attr.disabled = 1;
	attr.inherit = 1;
	xp_each (thread, threads)
		if (ring->page && !attach_thread(ring, &attr, cpu, *thread))
			return false;
	return true;
}

void xp_perf_detach(struct xp_perf_ring *ring)
{
	xp_each (fd, &ring->attached)
		close(*fd);
	free(ring->attached.items);
	memset(&ring->attached, 0, sizeof(ring->attached));
}

int xp_perf_open_anchor(uint32_t type, uint64_t config)
{
	struct perf_event_attr attr = {
		.type = type,
		.size = sizeof(attr),
		.config = config,
		.disabled = 1,
		.exclude_kernel = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, THIS_PROCESS, ANY_CPU, NO_GROUP, PERF_FLAG_FD_CLOEXEC);
}

uint64_t xp_perf_mark(struct xp_perf_ring *ring)
{
	if (!ring->page)
		return 0;
	ring->mark = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	return ring->mark - ring->page->data_tail;
}

/* A record that wraps around the ring's end. Apart, so that the others are not handled above so large a frame. */
static __attribute__((noinline)) void handle_wrapped(const struct perf_event_header *record, size_t until_end,
						     const uint8_t *rest, xp_perf_handler *handler, void *context)
{
	uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];

	memcpy(joined, record, until_end);
	memcpy((uint8_t *)joined + until_end, rest, record->size - until_end);
	handler(context, (const void *)joined);
}

/*
 * Samples with stacks lie pages apart, in memory that another CPU has written, and the CPU cannot guess where the next
 * begins. So this fetches the start of the record after the one at that place.
 */
static void fetch_ahead(const struct xp_perf_ring *ring, const uint8_t *data, uint64_t place)
{
	const struct perf_event_header *record = (const void *)(data + (place & (ring->size - 1)));
	const uint64_t next = place + record->size;

	for (size_t at = 0; at < FETCHED_SIZE; at += CACHE_LINE_SIZE)
		xp_prefetch(data + ((next + at) & (ring->size - 1)));
}

void xp_perf_drain(struct xp_perf_ring *ring, xp_perf_handler *handler, void *context)
{
	if (!ring->page)
		return;

	const uint8_t *data = (const uint8_t *)ring->page + getpagesize();

	for (uint64_t tail = ring->page->data_tail; tail < ring->mark;) {
		const size_t offset = tail & (ring->size - 1);
		const size_t until_end = ring->size - offset;
		const struct perf_event_header *record = (const void *)(data + offset);
		const size_t size = record->size;

		if (size < sizeof(*record))
			break;
		if (size > FETCHED_SIZE && tail + size < ring->mark)
			fetch_ahead(ring, data, tail + size);
		if (size > until_end)
			handle_wrapped(record, until_end, data, handler, context);
		else
			handler(context, record);
		tail += size;
	}
	__atomic_store_n(&ring->page->data_tail, ring->mark, __ATOMIC_RELEASE);
}

void xp_perf_discard(struct xp_perf_ring *ring)
{
	if (xp_perf_mark(ring))
		__atomic_store_n(&ring->page->data_tail, ring->mark, __ATOMIC_RELEASE);
}

bool xp_perf_read_extra(const struct xp_perf_ring *ring, uint64_t *value)
{
	struct {
		uint64_t count, extra;
	} values;

	if (!ring->page || read(ring->fd, &values, sizeof(values)) != sizeof(values))
		return false;
	*value = values.extra;
	return true;
}

void xp_perf_close(struct xp_perf_ring *ring)
{
	if (!ring->page)
		return;
	xp_perf_detach(ring);
	munmap(ring->page, mapped_size(ring));
	close(ring->fd);
	ring->page = NULL;
}
