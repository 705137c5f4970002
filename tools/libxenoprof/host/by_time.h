/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Vectors of facts in the order of their times. Those from different CPUs arrive out of order. */
#ifndef XP_HOST_BY_TIME_H
#define XP_HOST_BY_TIME_H

#include "host/span.h"

/*
 * Sort a vector by a field of 64 bits, when its first nr_sorted items are in order already. Equal ones keep their
 * order. Returns the index of the first item that has moved or is new. If memory runs out, the new ones are dropped.
 */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): field is a name. */
#define xp_sort_in(vector, field, nr_sorted) \
	xp_vector_sort_in((vector)->items, &(vector)->count, XP_ITEM_SIZE(vector), \
			  offsetof(__typeof__(*(vector)->items), field), nr_sorted)

/* In a sorted one: how many have come by that time. It narrows the span to when that is so. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): field is a name. */
#define xp_count_by_time(vector, field, time, span) \
	xp_vector_count_by_time((vector)->items, (vector)->count, XP_ITEM_SIZE(vector), \
				offsetof(__typeof__(*(vector)->items), field), time, span)

size_t xp_vector_sort_in(void *items, size_t *count, size_t item_size, size_t offset, size_t nr_sorted);

static inline size_t xp_vector_count_by_time(const void *items, size_t count, size_t item_size, size_t offset,
					     uint64_t time, struct xp_span *span)
{
	const size_t found = xp_vector_count_up_to(items, count, item_size, offset, time);

	if (found < count)
		xp_span_split(span, time, xp_vector_field(items, found, item_size, offset));
	if (found)
		xp_span_split(span, time, xp_vector_field(items, found - 1, item_size, offset));
	return found;
}

#endif
