// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps a few regions for each process, for each kernel and for Xen. */
#include "analysis/region_cache.h"

struct xp_region_cache *xp_region_cache_new(struct xp_resolver *resolver, const struct xp_query *query)
{
	const unsigned int address_keys = XP_KEY_BIT(XP_KEY_ADDRESS) | XP_KEY_BIT(XP_KEY_PLACE);
	struct xp_region_cache *cache = xp_alloc(sizeof(*cache));

	if (!cache)
		return NULL;
	cache->resolver = resolver;
	cache->is_by_domain = query->naming.image != NULL;
	cache->needs_addresses = query->with_files || ((query->keys | query->frame_keys) & address_keys);
	return cache;
}

static uint64_t task_of(const struct xp_site *site)
{
	if (site->flags & XP_HAS_TASK)
		return site->pid;
	return site->flags & XP_HAS_GUEST_TASK ? site->page_table : 0;
}

static void fill(const struct xp_region_cache *cache, struct xp_cached_region *cached,
		 const struct xp_resolve_request *request)
{
	struct xp_region region;
	const bool is_found = xp_find_region(cache->resolver, request, cache->is_by_domain, &region);

	cached->addresses = region.addresses;
	cached->times = region.times;
	cached->base = region.base;
	cached->content = is_found ? region.content : XP_NONE;
	cached->has_one_name = region.is_nameless && !cache->needs_addresses;
}

const struct xp_cached_region *xp_region_at(struct xp_region_cache *cache, const struct xp_site *site,
					    unsigned int index, uint64_t address, uint64_t time)
{
	const unsigned int layer = xp_frame_layer(site, index);
	const bool is_of_task = layer == XENOPROF_MODE_USER;
	const unsigned int flags = is_of_task ? site->flags & (XP_HAS_TASK | XP_HAS_GUEST_TASK) : 0;
	const uint64_t task = is_of_task ? task_of(site) : 0;
	const uint64_t owner = (uint64_t)site->domain << 16 | flags << 8 | (layer + 1);
	const size_t set = (task << 32 ^ task >> 32 ^ owner) * XP_HASH_FACTOR >> (64 - XP_REGION_SET_BITS);

	for (struct xp_cached_region *way = cache->sets[set]; way < cache->sets[set] + XP_REGION_WAYS; way++)
		if (way->owner == owner && way->task == task && xp_span_has(way->addresses, address) &&
		    xp_span_has(way->times, time))
			return way;

	struct xp_cached_region *added = &cache->sets[set][cache->nr_added[set] % XP_REGION_WAYS];

	fill(cache, added, &(struct xp_resolve_request){.site = site, .index = index, .time = time});

	/* A kernel may yet get one. */
	const bool is_final = added->content != XP_NONE || layer != XENOPROF_MODE_KERNEL;

	added->task = task;
	added->owner = is_final ? owner : 0;
	cache->nr_added[set] += is_final;
	return added;
}
