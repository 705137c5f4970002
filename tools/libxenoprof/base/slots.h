/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The slots of an open-addressed hash table, for items that are kept in an array of their own. */
#ifndef XP_BASE_SLOTS_H
#define XP_BASE_SLOTS_H

#include "base/common.h"

/*
 * A slot is 0, or has an item's index + 1. That is less than the count, so the bits above it are free for those of the
 * item's hash. Thus a lookup seldom has to read an item that is not the one it wants. All zero is empty.
 */
struct xp_slots {
	uint32_t *items;
	size_t count; /* a power of two */
};

/* Double the slots, and put the items in again. If out of memory it gives false, and leaves them. */
bool xp_grow_slots(struct xp_slots *slots, const void *items, size_t nr_items,
		   uint32_t (*hash_at)(const void *items, size_t index));
void xp_empty_slots(const struct xp_slots *slots);

/* Fewer stay in the CPU's cache. They need no prefetching, and are kept so empty that most lookups read one. */
static inline bool xp_slots_are_many(const struct xp_slots *slots)
{
	return slots->count > 1 << 15;
}

static inline bool xp_slots_are_full(const struct xp_slots *slots, size_t nr_items)
{
	return nr_items * 4 >= slots->count * (xp_slots_are_many(slots) ? 3 : 1);
}

/* From *at on, which begins as the hash: the first slot that is empty, or may be of that hash. */
static inline uint32_t *xp_next_slot(const struct xp_slots *slots, uint32_t hash, size_t *at)
{
	const size_t mask = slots->count - 1;

	while (slots->items[*at & mask] && (slots->items[*at & mask] ^ hash) > mask)
		++*at;
	return &slots->items[*at & mask];
}

/* XP_NONE if the slot is empty. */
static inline uint32_t xp_index_in(const struct xp_slots *slots, const uint32_t *slot)
{
	return (uint32_t)(*slot & (slots->count - 1)) - 1;
}

static inline void xp_fill_slot(const struct xp_slots *slots, uint32_t *slot, uint32_t hash, uint32_t index)
{
	*slot = (uint32_t)(hash & ~(slots->count - 1)) | (index + 1);
}

/* These two are for prefetching. The first gives the item that a lookup would read first, or XP_NONE. */
static inline uint32_t xp_likely_index(const struct xp_slots *slots, uint32_t hash)
{
	size_t at = hash;

	return xp_index_in(slots, xp_next_slot(slots, hash, &at));
}

static inline void xp_prefetch_slot(const struct xp_slots *slots, uint32_t hash)
{
	xp_prefetch(&slots->items[hash & (slots->count - 1)]);
}

#endif
