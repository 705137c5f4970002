// SPDX-License-Identifier: GPL-2.0-or-later
/* Grows and empties the slots of a hash table. */
#include "base/memory.h"
#include "base/slots.h"

enum { LEAST_SLOTS = 64, HASHES_AT_ONCE = 64 };

static bool double_slots(struct xp_slots *slots)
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

static void add_new(const struct xp_slots *slots, uint32_t hash, uint32_t index)
{
	const size_t mask = slots->count - 1;
	size_t at = hash & mask;

	while (slots->items[at])
		at = (at + 1) & mask;
	xp_fill_slot(slots, &slots->items[at], hash, index);
}

bool xp_grow_slots(struct xp_slots *slots, const void *items, size_t nr_items,
		   uint32_t (*hash_at)(const void *items, size_t index))
{
	if (!double_slots(slots))
		return false;
	/* A few at a time, so that they wait for the CPU's cache together. */
	for (size_t first = 0; first < nr_items; first += HASHES_AT_ONCE) {
		const size_t count = MIN(nr_items - first, HASHES_AT_ONCE);
		uint32_t hashes[HASHES_AT_ONCE];

		for (size_t i = 0; i < count; i++) {
			hashes[i] = hash_at(items, first + i);
			xp_prefetch_slot(slots, hashes[i]);
		}
		for (size_t i = 0; i < count; i++)
			add_new(slots, hashes[i], (uint32_t)(first + i));
	}
	return true;
}

void xp_empty_slots(const struct xp_slots *slots)
{
	if (slots->items)
		memset(slots->items, 0, slots->count * sizeof(*slots->items));
}
