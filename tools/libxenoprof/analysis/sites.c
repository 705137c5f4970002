// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers sites. A lookup here is most of a report's work, so it has its own hash table, with the keys in the slots. */
#include "analysis/sites.h"

enum { MIN_SLOTS = 1024, PREFETCH_DISTANCE = 8 };

/* A site as a key, and its number. */
struct xp_site_slot {
	uint64_t words[XP_SITE_HEAD / sizeof(uint64_t) + 1]; /* the head and the PC */
	uint32_t callers;				     /* the number of its return addresses */
	uint32_t number;				     /* from 1; 0 in an empty slot */
};

static size_t home_of(const struct xp_site_numbers *numbers, const struct xp_site_slot *key)
{
	uint64_t hash = key->callers;

	for (size_t i = 0; i < XP_COUNT(key->words); i++)
		hash = ((hash << 29 | hash >> 35) ^ key->words[i]) * XP_HASH_FACTOR;
	return hash >> 32 & (numbers->slots.count - 1);
}

static struct xp_site_slot *slot_of(const struct xp_site_numbers *numbers, const struct xp_site_slot *key)
{
	for (size_t at = home_of(numbers, key);; at++) {
		struct xp_site_slot *slot = &numbers->slots.items[at & (numbers->slots.count - 1)];

		if (!slot->number ||
		    (slot->callers == key->callers && !memcmp(slot->words, key->words, sizeof(key->words))))
			return slot;
	}
}

static bool make_room(struct xp_site_numbers *numbers, size_t more)
{
	struct xp_site_numbers larger = {0};
	size_t size = MIN_SLOTS;

	/* At most three quarters full. */
	while (size * 3 < (numbers->count + more) * 4)
		size *= 2;
	if (size <= numbers->slots.count)
		return true;
	if (!xp_resize(&larger.slots, size))
		return false;
	xp_each (slot, &numbers->slots)
		if (slot->number)
			*slot_of(&larger, slot) = *slot;
	free(numbers->slots.items);
	numbers->slots = larger.slots;
	return true;
}

/* Many sites share their callers, so those are hashed once for each batch. */
static bool make_keys(struct xp_site_numbers *numbers, const struct xp_batch *batch)
{
	struct xp_site_slot *keys = numbers->keys.items;

	for (uint32_t i = 0; i < numbers->keys.count; i++) {
		const struct xp_site *site = xp_batch_site(batch, i);
		const uint32_t first = batch->entries.items[i].callers;

		memcpy(keys[i].words, site, sizeof(keys[i].words));
		if (site->nr_frames == 1)
			keys[i].callers = 0;
		else if (first != i)
			keys[i].callers = keys[first].callers;
		else
			keys[i].callers = xp_intern(&numbers->callers, site->frames + 1, xp_callers_size(site));
		if (keys[i].callers == XP_NONE)
			return false;
	}
	return true;
}

bool xp_number_sites(struct xp_site_numbers *numbers, const struct xp_batch *batch)
{
	const size_t count = batch->entries.count;

	if (!xp_resize(&numbers->of_batch, count) || !xp_resize(&numbers->keys, count))
		return false;
	if (!make_room(numbers, count))
		return false;
	if (!make_keys(numbers, batch))
		return false;

	for (size_t i = 0; i < count; i++) {
		struct xp_site_slot *slot = slot_of(numbers, &numbers->keys.items[i]);
		const struct xp_site_slot *ahead = &numbers->keys.items[MIN(i + PREFETCH_DISTANCE, count - 1)];

		__builtin_prefetch(&numbers->slots.items[home_of(numbers, ahead)]);
		if (!slot->number) {
			*slot = numbers->keys.items[i];
			slot->number = ++numbers->count;
		}
		numbers->of_batch.items[i] = slot->number - 1;
	}
	return true;
}

size_t xp_site_numbers_size(const struct xp_site_numbers *numbers)
{
	return numbers->count * sizeof(struct xp_site_slot) + numbers->callers.keys.size;
}

void xp_site_numbers_clear(struct xp_site_numbers *numbers)
{
	numbers->count = 0;
	numbers->slots.count = 0;
	xp_interner_clear(&numbers->callers);
}

void xp_site_numbers_free(struct xp_site_numbers *numbers)
{
	xp_interner_free(&numbers->callers);
	free(numbers->slots.items);
	free(numbers->keys.items);
	free(numbers->of_batch.items);
}
