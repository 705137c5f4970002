/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clocks, processes, and interruptions. */
#ifndef XP_BASE_SYSTEM_H
#define XP_BASE_SYSTEM_H

#include <sys/types.h>

#include "base/vector.h"

/* Ids of processes. */
struct xp_pids {
	pid_t *items;
	size_t count, capacity;
};

/* CLOCK_MONOTONIC_RAW. */
uint64_t xp_monotonic_ns(void);
/* The wall clock, since 1970. */
uint64_t xp_unix_ns(void);
/* Whether xp_interrupt() has been called. */
bool xp_is_interrupted(void);
/* Every process that /proc shows; none if there is no /proc. Free the items. */
struct xp_pids xp_list_processes(void);
/* Like fork(). The child has no descriptor but this one, which becomes 0, and no signal reaches it. */
int xp_fork_helper(int fd);

#endif
