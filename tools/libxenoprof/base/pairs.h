/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Pairs of numbers, which can be sorted in linear time; and counts by key, which are kept as such pairs. */
#ifndef XP_BASE_PAIRS_H
#define XP_BASE_PAIRS_H

#include "base/vector.h"

/* A key, and what goes with it. */
struct xp_pair {
	uint32_t key, value;
};

/* By key. Those of one key keep their order. The scratch must have room for as many. */
void xp_sort_pairs(struct xp_pair *pairs, size_t count, struct xp_pair *scratch);

/* How many at the start have the key of the first. There must be one. */
static inline size_t xp_count_same_keys(const struct xp_pair *pairs, size_t count)
{
	size_t same = 1;

	while (same < count && pairs[same].key == pairs[0].key)
		same++;
	return same;
}

/* The values are counts. A key has several pairs if one cannot hold its count. All zero is empty. */
struct xp_key_counts {
	XP_VECTOR(struct xp_pair) pairs;
	size_t nr_merged; /* of those, the first so many are sorted and added up */
};

/* These two give false if out of memory. */
bool xp_count_key(struct xp_key_counts *counts, uint32_t key, uint64_t count);
/* Sort them all, and add them up. */
bool xp_merge_counts(struct xp_key_counts *counts);

#endif
