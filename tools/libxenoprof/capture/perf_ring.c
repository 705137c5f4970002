// SPDX-License-Identifier: GPL-2.0-or-later
/* A perf event on one CPU, and its ring. */
#include <errno.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "capture/local.h"

enum { LEAST_SIZE = 64 << 10 };

static bool try_size(struct xp_perf_ring *ring, struct perf_event_attr *attr, int pid, unsigned int cpu)
{
	attr->wakeup_watermark = (uint32_t)(ring->size / 4);
	ring->fd = (int)syscall(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (ring->fd < 0)
		return false;

	void *page = mmap(NULL, (size_t)getpagesize() + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);

	if (page != MAP_FAILED) {
		ring->page = page;
		return true;
	}
	close(ring->fd);
	errno = ENOMEM;
	return false;
}

/* Children inherit an event that is off, and their exec turns it on; our own copy stays off. */
bool xp_perf_open(struct xp_perf_ring *ring, struct perf_event_attr attr, bool children_only, unsigned int cpu,
		  size_t size, int epoll)
{
	attr.size = sizeof(attr);
	attr.use_clockid = attr.watermark = 1;
	attr.clockid = CLOCK_MONOTONIC_RAW;
	attr.disabled |= attr.inherit = attr.enable_on_exec = children_only;

	for (*ring = (struct xp_perf_ring){.size = size}; !try_size(ring, &attr, children_only ? 0 : -1, cpu);
	     ring->size /= 2)
		if (errno != ENOMEM || ring->size <= LEAST_SIZE)
			return false;
	epoll_ctl(epoll, EPOLL_CTL_ADD, ring->fd, &(struct epoll_event){.events = EPOLLIN});
	return true;
}

uint64_t xp_perf_mark(struct xp_perf_ring *ring)
{
	if (!ring->page)
		return 0;
	ring->mark = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	return ring->mark - ring->page->data_tail;
}

void xp_perf_drain(struct xp_perf_ring *ring, xp_perf_handler *handler, void *context)
{
	uint64_t whole[(UINT16_MAX + 1) / sizeof(uint64_t)];

	if (!ring->page)
		return;

	const uint8_t *data = (const uint8_t *)ring->page + getpagesize();

	for (uint64_t tail = ring->page->data_tail; tail < ring->mark;) {
		const size_t offset = tail & (ring->size - 1), first = ring->size - offset;
		const struct perf_event_header *record = (const void *)(data + offset);
		const size_t size = record->size;

		if (size < sizeof(*record))
			break;
		if (size > first) {
			memcpy((uint8_t *)whole + first, data, size - first);
			record = memcpy(whole, record, first);
		}
		handler(context, record);
		tail += size;
	}
	__atomic_store_n(&ring->page->data_tail, ring->mark, __ATOMIC_RELEASE);
}

void xp_perf_close(struct xp_perf_ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, (size_t)getpagesize() + ring->size);
	close(ring->fd);
	ring->page = NULL;
}
