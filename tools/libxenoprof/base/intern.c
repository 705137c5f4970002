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

uint32_t xp_hash(const void *data, size_t size)
{
	const uint8_t *key = data;
	uint64_t hash = size, tail = 0;

	for (; size >= 16; key += 16, size -= 16)
		hash = mix(hash ^ xp_load(key, 8), xp_load(key + 8, 8));
	for (size_t at = size & 8; at < size; at++)
		tail = tail << 8 | key[at];
	hash = mix(size & 8 ? hash ^ xp_load(key, 8) : hash, tail);
	return (uint32_t)(hash ^ hash >> 32);
}

/* The slot that has this key, or the empty one where it belongs. */
static uint32_t *find_slot(const struct xp_interner *interner, const void *key, size_t size, uint32_t hash)
{
	for (size_t at = hash;; at++) {
		uint32_t *slot = xp_next_slot(&interner->slots, hash, &at);

		if (!*slot)
			return slot;

		const struct xp_interned *entry = &interner->entries.items[xp_index_in(&interner->slots, slot)];

		if (entry->size == size && !memcmp(interner->keys.data + entry->offset, key, size))
			return slot;
	}
}

static uint32_t hash_at(const void *items, size_t index)
{
	const struct xp_interned *entries = items;

	return entries[index].hash;
}

static bool grow(struct xp_interner *interner)
{
	return xp_grow_slots(&interner->slots, interner->entries.items, interner->entries.count, hash_at);
}

uint32_t xp_intern_find(const struct xp_interner *interner, const void *key, size_t size)
{
	if (!interner->entries.count)
		return XP_NONE;
	return xp_index_in(&interner->slots, find_slot(interner, key, size, xp_hash(key, size)));
}

static bool add_entry(struct xp_interner *interner, const void *key, size_t size, uint32_t hash)
{
	const size_t offset = interner->keys.size;
	const size_t padded_size = size - size % sizeof(uint64_t) + sizeof(uint64_t);
	struct xp_interned *entry =
		xp_buffer_reserve(&interner->keys, padded_size) ? xp_push(&interner->entries) : NULL;

	if (!entry)
		return false;
	*entry = (struct xp_interned){.offset = offset, .size = (uint32_t)size, .hash = hash};
	interner->keys.size += padded_size;
	memset(interner->keys.data + interner->keys.size - sizeof(uint64_t), 0, sizeof(uint64_t));
	if (size)
		memcpy(interner->keys.data + offset, key, size);
	return true;
}

uint32_t xp_intern_hashed(struct xp_interner *interner, const void *key, size_t size, uint32_t hash)
{
	if (xp_slots_are_full(&interner->slots, interner->entries.count) && !grow(interner))
		return XP_NONE;

	uint32_t *slot = find_slot(interner, key, size, hash);

	if (!*slot && add_entry(interner, key, size, hash))
		xp_fill_slot(&interner->slots, slot, hash, (uint32_t)interner->entries.count - 1);
	return xp_index_in(&interner->slots, slot);
}

uint32_t xp_intern(struct xp_interner *interner, const void *key, size_t size)
{
	return xp_intern_hashed(interner, key, size, xp_hash(key, size));
}

void xp_intern_prefetch(const struct xp_interner *interner, const uint32_t hashes[XP_PREFETCH_STEPS])
{
	if (!xp_slots_are_many(&interner->slots))
		return;

	const uint32_t soon = xp_likely_index(&interner->slots, hashes[0]);
	const uint32_t later = xp_likely_index(&interner->slots, hashes[1]);

	if (soon != XP_NONE) {
		const uint8_t *key = xp_interned_key(interner, soon);

		xp_prefetch(key);
		xp_prefetch(key + interner->entries.items[soon].size);
	}
	if (later != XP_NONE)
		xp_prefetch(&interner->entries.items[later]);
	xp_prefetch_slot(&interner->slots, hashes[2]);
}

void xp_interner_clear(struct xp_interner *interner)
{
	interner->keys.size = interner->entries.count = 0;
	xp_empty_slots(&interner->slots);
}

void xp_interner_free(struct xp_interner *interner)
{
	xp_buffer_free(&interner->keys);
	free(interner->entries.items);
	free(interner->slots.items);
	*interner = (struct xp_interner){0};
}
