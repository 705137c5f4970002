/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts facts that came late in their places. Those from different CPUs arrive out of order. */
#ifndef XP_HOST_BY_TIME_H
#define XP_HOST_BY_TIME_H

#include "base/base.h"

/*
 * Sort a vector by a field of 64 bits, when its first nr_sorted items are in order already. Equal ones keep their
 * order. Returns the index of the first item that has moved or is new. If memory runs out, the new ones are dropped.
 */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): field is a name. */
#define xp_sort_in(vector, field, nr_sorted) \
	xp_vector_sort_in((vector)->items, &(vector)->count, XP_ITEM_SIZE(vector), \
			  offsetof(__typeof__(*(vector)->items), field), nr_sorted)

size_t xp_vector_sort_in(void *items, size_t *count, size_t item_size, size_t offset, size_t nr_sorted);

#endif
