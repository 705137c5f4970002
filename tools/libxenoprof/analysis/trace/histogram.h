/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A histogram of durations that gives exact percentiles.
 *
 * It begins as a plain list. Once that is long, each short duration gets a counter, and only the long ones are
 * listed. So millions of exits take little memory, and a rare reason takes almost none.
 */
#ifndef XP_ANALYSIS_TRACE_HISTOGRAM_H
#define XP_ANALYSIS_TRACE_HISTOGRAM_H

#include "base/base.h"

/* Durations below this have counters. */
#define XP_HISTOGRAM_SHORT (1U << 19)

/* One that is all zero is empty. */
struct xp_histogram {
	XP_VECTOR(uint64_t) listed;
	uint32_t *counts; /* by duration; NULL while the list is short */

	/* A counter is seldom in the CPU's cache, so it is prefetched at once and raised a few calls later. */
	uint32_t pending[4]; /* each a duration + 1, or 0 */
	uint32_t next_pending;
};

/* The slow path of xp_histogram_add(). */
bool xp_histogram_list(struct xp_histogram *histogram, uint64_t duration);

/* False if memory has run out, or a counter has overflowed. */
static inline bool xp_histogram_add(struct xp_histogram *histogram, uint64_t duration)
{
	if (!histogram->counts || duration >= XP_HISTOGRAM_SHORT)
		return xp_histogram_list(histogram, duration);

	uint32_t *slot = &histogram->pending[histogram->next_pending++ % XP_COUNT(histogram->pending)];
	const uint32_t oldest = *slot;

	__builtin_prefetch(&histogram->counts[duration], 1);
	*slot = (uint32_t)duration + 1;
	if (!oldest)
		return true;
	return ++histogram->counts[oldest - 1] != 0;
}

/* The duration of that rank, where the shortest has rank 0. There must be one. */
uint64_t xp_histogram_select(struct xp_histogram *histogram, uint64_t rank);
/* By nearest rank: the least that this share of the count durations do not exceed. 0 if there are none. */
uint64_t xp_histogram_percentile(struct xp_histogram *histogram, uint64_t count, unsigned int percent);
void xp_histogram_free(struct xp_histogram *histogram);

#endif
