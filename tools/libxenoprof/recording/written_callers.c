// SPDX-License-Identifier: GPL-2.0-or-later
/* A hash table in which a list that is new, as most are in a large program, costs one miss of the CPU's cache. */
#include "recording/written_callers.h"

static uint32_t hash_at(const void *items, size_t index)
{
	const struct xp_caller_list *lists = items;

	return lists[index].hash;
}

static bool grow(struct xp_written_callers *written)
{
	return xp_grow_slots(&written->slots, written->lists.items, written->lists.count, hash_at);
}

struct xp_caller_list *xp_find_callers(struct xp_written_callers *written, const struct xp_buffer *column,
				       uint64_t innermost, const uint8_t *bytes, size_t size)
{
	const uint32_t hash = xp_hash(bytes, size) ^ (uint32_t)(innermost * XP_HASH_FACTOR >> 32);
	size_t at = hash;
	uint32_t *slot;

	if (column->failed || (xp_slots_are_full(&written->slots, written->lists.count) && !grow(written)))
		return NULL;
	for (; *(slot = xp_next_slot(&written->slots, hash, &at)); at++) {
		struct xp_caller_list *known = &written->lists.items[xp_index_in(&written->slots, slot)];

		if (known->innermost == innermost && known->size == size &&
		    !memcmp(column->data + known->offset, bytes, size))
			return known;
	}

	struct xp_caller_list *added = xp_push(&written->lists);

	if (!added)
		return NULL;
	*added = (struct xp_caller_list){.innermost = innermost, .size = (uint32_t)size, .hash = hash};
	xp_fill_slot(&written->slots, slot, hash, (uint32_t)written->lists.count - 1);
	return added;
}

void xp_written_callers_clear(struct xp_written_callers *written)
{
	if (written->lists.count)
		xp_empty_slots(&written->slots);
	written->lists.count = 0;
}

void xp_written_callers_free(struct xp_written_callers *written)
{
	free(written->lists.items);
	free(written->slots.items);
}
