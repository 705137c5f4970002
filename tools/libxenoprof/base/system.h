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
/*
 * Like fork(), with a socket of that type between the two, whose end the parent gets on success. The child has no
 * descriptor but its own end, which is 0, and no signal reaches it.
 */
pid_t xp_fork_helper(int type, int *socket);

#endif
