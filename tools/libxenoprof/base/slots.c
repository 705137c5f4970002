// SPDX-License-Identifier: GPL-2.0-or-later
/* Grows and empties the slots of a hash table. */
#include "base/memory.h"
#include "base/slots.h"

enum { LEAST_SLOTS = 64 };

bool xp_double_slots(struct xp_slots *slots)
{
	const size_t count = MAX(slots->count * 2, LEAST_SLOTS);
	uint32_t *items = count - 1 <= UINT32_MAX ? xp_alloc_array(count, sizeof(*items)) : NULL;

	if (!items) {
		xp_mark_out_of_memory();
		return false;
	}
	free(slots->items);
	*slots = (struct xp_slots){.items = items, .count = count};
	return true;
}

void xp_empty_slots(const struct xp_slots *slots)
{
	if (slots->items)
		memset(slots->items, 0, slots->count * sizeof(*slots->items));
}
