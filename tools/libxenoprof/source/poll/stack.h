/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A polled vCPU's stack, which is read while the vCPU runs on. */
#ifndef XP_SOURCE_POLL_STACK_H
#define XP_SOURCE_POLL_STACK_H

#include "source/poll/poller.h"

/* Add the kernel's callers to a site that has its PC. The program's stack is copied, and is good until the next call.
 */
struct xp_stack_rest xp_poll_stack(struct xp_poller *poller, const struct xp_vcpu_state *state, struct xp_site *site);

#endif
