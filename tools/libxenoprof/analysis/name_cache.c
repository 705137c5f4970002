// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds to the cache of names, and lets it grow up to a bound. */
#include "analysis/name_cache.h"

enum { LEAST_BITS = 10, MOST_BITS = 21 };
/* While it is smaller than this, it is kept so empty that most lookups read one slot. */
enum { MOST_SPARSE_BITS = 17 };

bool xp_name_cache_init(struct xp_name_cache *cache)
{
	*cache = (struct xp_name_cache){
		.lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
		.slots = xp_alloc_array((size_t)1 << LEAST_BITS, sizeof(*cache->slots)),
		.bits = LEAST_BITS,
	};
	return cache->slots;
}

static void put(struct xp_cached_name *slots, unsigned int bits, struct xp_name_key key, struct xp_name name)
{
	size_t at = xp_name_home(key, bits);

	while (atomic_load_explicit(&slots[at].content, memory_order_relaxed))
		at = (at + 1) & (((size_t)1 << bits) - 1);
	slots[at].offset = key.offset;
	slots[at].role = key.role;
	slots[at].number = name.number;
	slots[at].status = name.status;
	atomic_store_explicit(&slots[at].content, (uint16_t)(key.content + 1), memory_order_release);
}

static bool grow(struct xp_name_cache *cache)
{
	const unsigned int bits = cache->bits + 1;
	struct xp_cached_name *old = cache->slots;
	struct xp_cached_name *slots = bits <= MOST_BITS ? xp_alloc_array((size_t)1 << bits, sizeof(*slots)) : NULL;

	if (!slots)
		return false;
	for (struct xp_cached_name *slot = old; slot < old + ((size_t)1 << cache->bits); slot++) {
		const uint32_t content = atomic_load_explicit(&slot->content, memory_order_relaxed);

		if (content)
			put(slots, bits,
			    (struct xp_name_key){.offset = slot->offset, .content = content - 1, .role = slot->role},
			    (struct xp_name){.number = slot->number, .status = slot->status});
	}
	pthread_rwlock_wrlock(&cache->lock);
	cache->slots = slots;
	cache->bits = bits;
	pthread_rwlock_unlock(&cache->lock);
	free(old);
	return true;
}

static bool is_full(const struct xp_name_cache *cache)
{
	const size_t quarter = (size_t)1 << (cache->bits - 2);

	return cache->count >= (cache->bits < MOST_SPARSE_BITS ? quarter : 3 * quarter);
}

bool xp_name_cache_add(struct xp_name_cache *cache, struct xp_name_key key, struct xp_name name)
{
	if (key.content >= UINT16_MAX || (is_full(cache) && !grow(cache)))
		return false;
	put(cache->slots, cache->bits, key, name);
	cache->count++;
	return true;
}

void xp_name_cache_free(struct xp_name_cache *cache)
{
	free(cache->slots);
	cache->slots = NULL;
}
