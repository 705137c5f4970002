// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds to a cache of names, and lets it grow up to a bound. */
#include "analysis/name_cache.h"

enum { LEAST_BITS = 8, MOST_BITS = 21 };
/* While it is smaller than this, it is kept so empty that most lookups read one slot. */
enum { MOST_SPARSE_BITS = 16 };

static size_t slot_count(const struct xp_name_table *table)
{
	return (size_t)1 << table->bits;
}

void xp_name_cache_open(struct xp_name_cache *cache, pthread_rwlock_t *lock, bool has_blocks)
{
	*cache = (struct xp_name_cache){
		.table = {.bits = LEAST_BITS, .block_bits = has_blocks ? XP_NAME_BLOCK_BITS : 0},
		.lock = lock,
	};
	cache->table.slots = xp_alloc_array(slot_count(&cache->table), sizeof(*cache->table.slots));
}

static void put(const struct xp_name_table *table, struct xp_name_key key, uint8_t more, struct xp_name name)
{
	size_t at = xp_name_home(table, key);

	while (atomic_load_explicit(&table->slots[at].content, memory_order_relaxed))
		at = (at + 1) & (slot_count(table) - 1);

	struct xp_cached_name *slot = &table->slots[at];

	slot->offset = key.offset;
	slot->more = more;
	slot->number = name.number;
	slot->status = name.status;
	atomic_store_explicit(&slot->content, (uint16_t)(key.content + 1), memory_order_release);
}

static bool grow(struct xp_name_cache *cache)
{
	const struct xp_name_table old = cache->table;
	struct xp_name_table larger = {.bits = old.bits + 1, .block_bits = old.block_bits};

	larger.slots = larger.bits <= MOST_BITS ? xp_alloc_array(slot_count(&larger), sizeof(*larger.slots)) : NULL;
	if (!larger.slots)
		return false;
	for (struct xp_cached_name *slot = old.slots; slot < old.slots + slot_count(&old); slot++) {
		const uint32_t content = atomic_load_explicit(&slot->content, memory_order_relaxed);

		if (content)
			put(&larger, (struct xp_name_key){.offset = slot->offset, .content = content - 1}, slot->more,
			    (struct xp_name){.number = slot->number, .status = slot->status});
	}
	pthread_rwlock_wrlock(cache->lock);
	cache->table = larger;
	pthread_rwlock_unlock(cache->lock);
	free(old.slots);
	return true;
}

static bool is_full(const struct xp_name_cache *cache)
{
	return cache->count >= slot_count(&cache->table) / (cache->table.bits < MOST_SPARSE_BITS ? 4 : 2);
}

bool xp_name_cache_add(struct xp_name_cache *cache, struct xp_name_key key, struct xp_span offsets, struct xp_name name)
{
	const uint64_t within_block = (UINT64_C(1) << cache->table.block_bits) - 1;

	if (key.content >= UINT16_MAX || (is_full(cache) && !grow(cache)))
		return false;
	xp_span_narrow(&offsets,
		       (struct xp_span){.from = key.offset & ~within_block, .last = key.offset | within_block});
	key.offset = offsets.from;
	put(&cache->table, key, (uint8_t)(offsets.last - offsets.from), name);
	cache->count++;
	return true;
}

void xp_name_cache_close(struct xp_name_cache *cache)
{
	free(cache->table.slots);
	*cache = (struct xp_name_cache){0};
}
