// SPDX-License-Identifier: GPL-2.0-or-later
/* An open-addressed table that gives each distinct key a small number. */
#include "base/intern.h"
#include "base/memory.h"
#include "base/varint.h"

static uint64_t mix(uint64_t a, uint64_t b)
{
	const unsigned __int128 product = (unsigned __int128)(a ^ XP_HASH_FACTOR) * (b ^ XP_HASH_FACTOR << 1);

	return (uint64_t)product + (uint64_t)(product >> 64) + a - b;
}

static uint32_t hash_of(const uint8_t *key, size_t size)
{
	uint64_t hash = size, tail = 0;

	for (; size >= 16; key += 16, size -= 16)
		hash = mix(hash ^ xp_load(key, 8), xp_load(key + 8, 8));
	for (size_t at = size & 8; at < size; at++)
		tail = tail << 8 | key[at];
	hash = mix(size & 8 ? hash ^ xp_load(key, 8) : hash, tail);
	return (uint32_t)(hash ^ hash >> 32);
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
	uint32_t *slots = xp_alloc_array(count, sizeof(*slots));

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
