/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Epoll sets and timers, which make many reasons to wake into one descriptor. */
#ifndef XP_CAPTURE_POLL_SET_H
#define XP_CAPTURE_POLL_SET_H

#include "base/base.h"

/* Returns an empty set, or -1. */
int xp_epoll_open(struct xp_error *error);
/* Make the set readable whenever fd is. Sets errno. */
bool xp_epoll_add(int epoll, int fd);

/* Returns a timerfd that is in the set, or -1. It does not block, and is not armed. */
int xp_timer_open(int epoll, struct xp_error *error);
/* Make it readable after this time, and no sooner. */
void xp_timer_arm(int timer, uint64_t delay_ns);
void xp_timer_disarm(int timer);

/* close(), unless fd is -1. */
void xp_close_fd(int fd);

#endif
