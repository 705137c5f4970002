// SPDX-License-Identifier: GPL-2.0-or-later
/* An open-addressed table that gives each distinct key a small number. */
#include "base/base.h"

static uint32_t hash_of(const uint8_t *key, size_t size)
{
	uint64_t hash = size, word;

	for (size_t at = 0; at < size; at += sizeof(word)) {
		word = 0;
		if (size - at >= sizeof(word))
			memcpy(&word, key + at, sizeof(word));
		else
			memcpy(&word, key + at, size - at);
		hash = (hash ^ word) * XP_HASH_FACTOR;
		hash ^= hash >> 32;
	}
	return (uint32_t)hash;
}

/* The slot that has this key, or the empty one where it belongs. Slots hold index + 1. */
static uint32_t *find_slot(const struct xp_interner *interner, const void *key, size_t size, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		uint32_t *slot = &interner->slots[at & (interner->nr_slots - 1)];

		if (!*slot)
			return slot;

		const struct xp_interned *entry = &interner->entries.items[*slot - 1];

		if (entry->hash == hash && entry->size == size &&
		    !memcmp(interner->keys.data + entry->offset, key, size))
			return slot;
	}
}

static bool grow(struct xp_interner *interner)
{
	const size_t count = interner->nr_slots ? interner->nr_slots * 2 : 64;
	uint32_t *slots = calloc(count, sizeof(*slots));

	if (!slots)
		return false;
	for (uint32_t i = 0; i < interner->entries.count; i++) {
		size_t at = interner->entries.items[i].hash;

		while (slots[at & (count - 1)])
			at++;
		slots[at & (count - 1)] = i + 1;
	}
	free(interner->slots);
	interner->slots = slots;
	interner->nr_slots = count;
	return true;
}

uint32_t xp_intern_find(const struct xp_interner *interner, const void *key, size_t size)
{
	return interner->slots ? *find_slot(interner, key, size, hash_of(key, size)) - 1 : XP_NONE;
}

uint32_t xp_intern(struct xp_interner *interner, const void *key, size_t size)
{
	static const uint8_t padding[8];

	if (interner->entries.count * 2 >= interner->nr_slots && !grow(interner))
		return XP_NONE;

	const uint32_t hash = hash_of(key, size);
	uint32_t *slot = find_slot(interner, key, size, hash);

	if (!*slot) {
		const size_t offset = interner->keys.size;

		xp_put(&interner->keys, key, size);
		xp_put(&interner->keys, padding, sizeof(padding) - size % sizeof(padding));

		struct xp_interned *entry = interner->keys.failed ? NULL : xp_push(&interner->entries);

		if (!entry)
			return XP_NONE;
		*entry = (struct xp_interned){.offset = offset, .size = (uint32_t)size, .hash = hash};
		*slot = (uint32_t)interner->entries.count;
	}
	return *slot - 1;
}

void xp_interner_clear(struct xp_interner *interner)
{
	interner->keys.size = interner->entries.count = 0;
	if (interner->slots)
		memset(interner->slots, 0, interner->nr_slots * sizeof(*interner->slots));
}

void xp_interner_free(struct xp_interner *interner)
{
	xp_buffer_free(&interner->keys);
	free(interner->entries.items);
	free(interner->slots);
	*interner = (struct xp_interner){0};
}
