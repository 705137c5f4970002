// SPDX-License-Identifier: GPL-2.0-or-later
/* A perf event on each CPU that wakes its reader at every fork, exec and exit. Its records are of no interest. */
#include <sys/epoll.h>
#include <unistd.h>

#include "capture/doorbell.h"
#include "capture/perf_ring.h"
#include "capture/poll_set.h"

#define SHORTEST_DELAY_NS (2 * XP_NS_PER_MS)
#define LONGEST_DELAY_NS (32 * XP_NS_PER_MS)

/* The events, and the timer that stands in for them. */
struct xp_doorbell {
	int outer; /* the caller's epoll set */
	int inner; /* that of the events, which is in the outer one unless they are muted */
	int timer;
	bool children_only, is_muted;
	uint64_t delay_ns, due;
	size_t nr_cpus;
	struct xp_perf_ring rings[];
};

void xp_doorbell_add_cpu(struct xp_doorbell *bell, unsigned int cpu)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.comm = 1,
		.wakeup_watermark = 1,
	};

	if (!bell)
		return;
	xp_perf_close(&bell->rings[cpu]);
	xp_perf_open(&bell->rings[cpu], attr, bell->children_only, cpu, (size_t)getpagesize(), bell->inner);
}

struct xp_doorbell *xp_doorbell_open(int epoll, bool children_only, size_t nr_cpus)
{
	/* The samples' rings need descriptors too, and come first. */
	if (nr_cpus > xp_descriptor_limit() / 8)
		return NULL;

	struct xp_doorbell *bell = xp_alloc(sizeof(*bell) + nr_cpus * sizeof(*bell->rings));

	if (!bell)
		return NULL;
	bell->outer = epoll;
	bell->inner = xp_epoll_open(NULL);
	bell->timer = xp_timer_open(epoll, NULL);
	bell->children_only = children_only;
	bell->nr_cpus = nr_cpus;
	if (bell->inner < 0 || bell->timer < 0 || !xp_epoll_add(epoll, bell->inner)) {
		xp_doorbell_close(bell);
		return NULL;
	}
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		xp_doorbell_add_cpu(bell, cpu);
	return bell;
}

static void set_muted(struct xp_doorbell *bell, bool is_muted)
{
	if (is_muted != bell->is_muted)
		epoll_ctl(bell->outer, EPOLL_CTL_MOD, bell->inner,
			  &(struct epoll_event){.events = is_muted ? 0 : EPOLLIN});
	bell->is_muted = is_muted;
}

/* Unmuting swallows a ring that has come meanwhile, so it is done before the changes are read. */
void xp_doorbell_answer(struct xp_doorbell *bell)
{
	if (!bell)
		return;
	for (size_t cpu = 0; cpu < bell->nr_cpus; cpu++)
		xp_perf_discard(&bell->rings[cpu]);
	if (!bell->is_muted || xp_monotonic_ns() < bell->due)
		return;
	xp_timer_disarm(bell->timer);
	set_muted(bell, false);
}

void xp_doorbell_plan(struct xp_doorbell *bell, bool has_changes, bool has_new_files)
{
	if (!bell || (bell->is_muted && !has_new_files))
		return;
	if (!has_changes) {
		bell->delay_ns = 0;
		return;
	}
	bell->delay_ns =
		has_new_files ? SHORTEST_DELAY_NS : MIN(MAX(2 * bell->delay_ns, SHORTEST_DELAY_NS), LONGEST_DELAY_NS);
	/* The timer has another clock, which may run a little faster. */
	bell->due = xp_monotonic_ns() + bell->delay_ns / 2;
	xp_timer_arm(bell->timer, bell->delay_ns);
	set_muted(bell, true);
}

void xp_doorbell_close(struct xp_doorbell *bell)
{
	if (!bell)
		return;
	for (size_t cpu = 0; cpu < bell->nr_cpus; cpu++)
		xp_perf_close(&bell->rings[cpu]);
	xp_close_fd(bell->timer);
	xp_close_fd(bell->inner);
	free(bell);
}
