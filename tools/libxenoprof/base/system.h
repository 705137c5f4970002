/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clock, and helper processes. */
#ifndef XP_BASE_SYSTEM_H
#define XP_BASE_SYSTEM_H

#include "base/common.h"

/* CLOCK_MONOTONIC_RAW. */
uint64_t xp_monotonic_ns(void);
/* Like fork(). The child has no descriptor but this one, which becomes 0, and no signal reaches it. */
int xp_fork_helper(int fd);

#endif
