/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds the ticks that were held off, and so stand for time that was spent before the instruction that they hit. */
#ifndef XP_SOURCE_XEN_LATE_TICKS_H
#define XP_SOURCE_XEN_LATE_TICKS_H

#include "recording/site.h"

#define XP_DELAY_WINDOW 128

/* The delays of the latest ticks in one kind of code. */
struct xp_delays {
	uint16_t latest[XP_DELAY_WINDOW];
	uint64_t count;
	uint16_t usual;
	float share_above; /* of the very latest: those that took longer than usual */
};

/* An address, and the evidence that ticks come late there. */
struct xp_late_address {
	uint64_t key;
	float score;
};

/* It is all zero at first. */
struct xp_late_ticks {
	struct xp_delays xen, guests[64];
	struct xp_late_address addresses[4096];
};

/* Take in a busy tick, with its delay in any one unit. Returns whether it is late. */
bool xp_tick_is_late(struct xp_late_ticks *ticks, const struct xp_site *site, uint16_t delay);

#endif
