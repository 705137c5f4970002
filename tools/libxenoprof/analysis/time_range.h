/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A range of time, as a user writes it: seconds from the start, times of day, or ISO dates. */
#ifndef XP_ANALYSIS_TIME_RANGE_H
#define XP_ANALYSIS_TIME_RANGE_H

#include "base/base.h"

/* From one time up to another. */
struct xp_interval {
	uint64_t from, until;
};

/* How one end is given. */
enum xp_bound_kind { XP_BOUND_OPEN, XP_BOUND_ELAPSED, XP_BOUND_TIME_OF_DAY, XP_BOUND_DATE };

/* One end. */
struct xp_bound {
	enum xp_bound_kind kind;
	uint64_t ns; /* since the start of the run, since midnight, or since 1970 */
	bool has_zone;
	long zone; /* in seconds east of UTC; without one, it is this machine's */
};

/* It has its first end, and not its second. One that is all zero is the whole of time. */
struct xp_time_range {
	struct xp_bound from, until;
};

/* From "FROM,TO". */
bool xp_time_range_parse(struct xp_time_range *range, const char *text, struct xp_error *error);
/*
 * Make dates of its times of day: of the last day on which they fall between these two Unix times, or else of the
 * nearest. Returns whether an earlier day has them too.
 */
bool xp_time_range_settle(struct xp_time_range *range, uint64_t first, uint64_t last);

static inline bool xp_time_range_has(const struct xp_time_range *range, enum xp_bound_kind kind)
{
	return range->from.kind == kind || range->until.kind == kind;
}

static inline bool xp_is_all_time(const struct xp_time_range *range)
{
	return range->from.kind == XP_BOUND_OPEN && range->until.kind == XP_BOUND_OPEN;
}

#endif
