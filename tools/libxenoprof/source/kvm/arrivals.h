/* SPDX-License-Identifier: GPL-2.0-or-later */
/* KVM announces each new machine, in an event of the kind that udev listens for. */
#ifndef XP_SOURCE_KVM_ARRIVALS_H
#define XP_SOURCE_KVM_ARRIVALS_H

#include "base/base.h"

/* Returns a descriptor that has joined the epoll set, or -1. */
int xp_arrivals_open(int epoll);
/* The next process that has made a machine, by its id in the first PID namespace; or 0. */
uint32_t xp_next_arrival(int fd);

#endif
