/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of times, with exact percentiles. Once there are many, the short ones are counted and not listed. */
#ifndef XP_HISTOGRAM_H
#define XP_HISTOGRAM_H

#include "base/base.h"

#define XP_HISTOGRAM_SHORT (1U << 19)

struct xp_histogram {
	uint32_t *counts;	   /* by time, below XP_HISTOGRAM_SHORT */
	uint32_t pending[4], turn; /* times + 1, whose counts are on their way into the cache */
	XP_VECTOR(uint64_t) listed;
};

bool xp_histogram_list(struct xp_histogram *spread, uint64_t time);

/* False if out of room. */
static inline bool xp_histogram_add(struct xp_histogram *spread, uint64_t time)
{
	if (!spread->counts || time >= XP_HISTOGRAM_SHORT)
		return xp_histogram_list(spread, time);

	uint32_t *slot = &spread->pending[spread->turn++ % XP_COUNT(spread->pending)];
	const uint32_t due = *slot;

	__builtin_prefetch(&spread->counts[time], 1);
	*slot = (uint32_t)time + 1;
	return !due || ++spread->counts[due - 1];
}

/* The time of that rank, from 0, which must be less than their number. */
uint64_t xp_histogram_select(struct xp_histogram *spread, uint64_t rank);
void xp_histogram_free(struct xp_histogram *spread);

#endif
