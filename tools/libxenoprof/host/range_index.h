/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds, in any part of a long list of ranges that may overlap, the first or the last that holds an address. */
#ifndef XP_HOST_RANGE_INDEX_H
#define XP_HOST_RANGE_INDEX_H

#include "host/overlay.h"

/* The list itself is its owner's. One that is all zero is empty. */
struct xp_range_index {
	struct xp_range_level *levels; /* NULL while the list is short */
	size_t count;		       /* of the list, at the last update */
};

/* The ranges from number first up to end. */
struct xp_ranges {
	xp_range_getter *get;
	const void *context;
	size_t first, end;
};

/* After the list has grown to ranges.end, or has changed from ranges.first on. False if out of memory. */
bool xp_range_index_update(struct xp_range_index *index, struct xp_ranges ranges);
void xp_range_index_free(struct xp_range_index *index);

/* These give a number, or XP_NONE. around is narrowed to addresses that have the same answer. */
uint32_t xp_last_range(const struct xp_range_index *index, struct xp_ranges ranges, uint64_t address,
		       struct xp_span *around);
uint32_t xp_first_range(const struct xp_range_index *index, struct xp_ranges ranges, uint64_t address,
			struct xp_span *around);

#endif
