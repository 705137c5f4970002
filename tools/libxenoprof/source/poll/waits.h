/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A vCPU's waits, estimated by polling: a stock Xen tells only how long it has run, and what it is doing now. */
#ifndef XP_SOURCE_POLL_WAITS_H
#define XP_SOURCE_POLL_WAITS_H

#include "capture/domains.h"

/* It is all zero at first. */
struct xp_polled_waits {
	struct xp_vcpu_counters counters;
	/* On the poller's own CPU: its time awake, less that for which it ran. Not yet in the counters. */
	int64_t unsettled;
};

/* What a poll has found. */
struct xp_poll_finding {
	uint64_t elapsed, ran; /* since the last one */
	bool is_awake, is_running, is_paused, is_beside_us;
};

/* One that shares our CPU is never found running, so there its run time has to tell. */
static inline void xp_waits_add_poll(struct xp_polled_waits *waits, struct xp_poll_finding poll)
{
	if (poll.is_paused)
		waits->counters.offline += poll.elapsed;
	else if (poll.is_beside_us)
		waits->unsettled += (int64_t)(poll.is_awake ? poll.elapsed : 0) - (int64_t)poll.ran;
	else if (poll.is_awake && !poll.is_running)
		waits->counters.runnable += poll.elapsed;
}

/* By chance a vCPU may seem to have run for longer than it was awake. Some of that is kept, to even out later. */
static inline void xp_waits_settle(struct xp_polled_waits *waits)
{
	const int64_t most_kept = 50 * XP_NS_PER_MS;

	waits->counters.runnable += (uint64_t)MAX(waits->unsettled, 0);
	waits->unsettled = MAX(MIN(waits->unsettled, 0), -most_kept);
}

#endif
