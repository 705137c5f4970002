/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Helpers: children of this process that do the library's work. */
#ifndef XP_BASE_HELPERS_H
#define XP_BASE_HELPERS_H

#include <sys/types.h>

#include "base/common.h"

/*
 * Like fork(), with a socket of that type between the two, whose end the parent gets on success. The child has no
 * descriptor but its own end, which is 0, and no signal reaches it.
 */
pid_t xp_fork_helper(int type, int *socket);
/* Of this process and those helpers. One that has been reaped counts as of the last call before that. */
uint64_t xp_own_cpu_ns(void);

#endif
