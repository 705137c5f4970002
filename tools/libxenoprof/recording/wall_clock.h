/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The wall clock of a recording. It may be set while the source's own clock runs on, so it is read more than once. */
#ifndef XP_RECORDING_WALL_CLOCK_H
#define XP_RECORDING_WALL_CLOCK_H

#include "base/base.h"

/* The two clocks at one moment. It holds until the next reading. */
struct xp_clock_reading {
	uint64_t time, unix_ns;
};

/* One that is all zero knows nothing. */
struct xp_wall_clock {
	XP_VECTOR(struct xp_clock_reading) readings; /* in the order of their times */
	bool is_exact;				     /* if not, it has only the second in which the recording began */
};

/* A reading that is out of order is ignored. */
void xp_wall_clock_add(struct xp_wall_clock *clock, struct xp_clock_reading reading);
/* 0 if it is not known. */
uint64_t xp_unix_time_at(const struct xp_wall_clock *clock, uint64_t time);
/* The first time at which the wall clock had come so far. There must be a reading. */
uint64_t xp_source_time_at(const struct xp_wall_clock *clock, uint64_t unix_ns);

/* The value that is as far from "to" as this one is from "from", without overflow. */
static inline uint64_t xp_rebase(uint64_t value, uint64_t from, uint64_t to)
{
	return value >= from ? xp_saturating_sum(to, value - from) : to - MIN(to, from - value);
}

#endif
