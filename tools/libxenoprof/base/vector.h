/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Arrays that grow. One that is all zero is empty. */
#ifndef XP_BASE_VECTOR_H
#define XP_BASE_VECTOR_H

#include "base/common.h"

#define XP_VECTOR(type) \
	struct { \
		type *items; \
		size_t count, capacity; \
	}

#define XP_ITEM_SIZE(vector) sizeof(__typeof__(*(vector)->items))

/* A new zeroed item at the end, or NULL. */
#define xp_push(vector) \
	((__typeof__((vector)->items))xp_vector_push(&(vector)->items, &(vector)->count, &(vector)->capacity, \
						     XP_ITEM_SIZE(vector)))
/* New items are zero. False if out of memory. */
#define xp_resize(vector, wanted) \
	xp_vector_resize(&(vector)->items, &(vector)->count, &(vector)->capacity, XP_ITEM_SIZE(vector), wanted)
/* Room for so many in all, which is not zeroed. Likewise. */
#define xp_reserve(vector, wanted) \
	(xp_vector_reserve(&(vector)->items, &(vector)->capacity, XP_ITEM_SIZE(vector), MAX(wanted, 1)) != NULL)
#define xp_sort(vector, compare) \
	((vector)->count ? qsort((vector)->items, (vector)->count, XP_ITEM_SIZE(vector), compare) : (void)0)

/* NOLINTBEGIN(bugprone-macro-parentheses): item and field are names. */
/* In a vector that is sorted by a field of 64 bits: how many items have at most that value there. */
#define xp_count_up_to(vector, field, value) \
	xp_vector_count_up_to((vector)->items, (vector)->count, XP_ITEM_SIZE(vector), \
			      offsetof(__typeof__(*(vector)->items), field), value)
#define xp_each(item, vector) \
	for (__typeof__(*(vector)->items) *item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* For the macros. The first returns the items; NULL if out of memory. */
void *xp_vector_reserve(void *items_address, size_t *capacity, size_t item_size, size_t wanted);
bool xp_vector_resize(void *items_address, size_t *count, size_t *capacity, size_t item_size, size_t wanted);

/* These two are inline, since each sample takes several such calls, and the sizes are then constants. */
static inline void *xp_vector_push(void *items_address, size_t *count, size_t *capacity, size_t item_size)
{
	char *items;

	memcpy(&items, items_address, sizeof(items));
	if (*count == *capacity)
		items = xp_vector_reserve(items_address, capacity, item_size, *count + 1);
	return items ? memset(items + (*count)++ * item_size, 0, item_size) : NULL;
}

static inline uint64_t xp_vector_field(const void *items, size_t index, size_t item_size, size_t offset)
{
	const uint64_t *field = (const void *)((const uint8_t *)items + index * item_size + offset);

	return *field;
}

static inline size_t xp_vector_count_up_to(const void *items, size_t count, size_t item_size, size_t offset,
					   uint64_t value)
{
	size_t low = 0;
	size_t high = count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (xp_vector_field(items, middle, item_size, offset) <= value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

#endif
