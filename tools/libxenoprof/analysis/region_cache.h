/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The regions that one thread has lately had from a resolver. */
#ifndef XP_ANALYSIS_REGION_CACHE_H
#define XP_ANALYSIS_REGION_CACHE_H

#include "analysis/name_cache.h"
#include "analysis/query.h"

#define XP_REGION_SET_BITS 8
#define XP_REGION_WAYS 8

/* A region, as a query needs it. */
struct xp_cached_region {
	uint64_t task, owner; /* whose it is; the second is 0 in an empty one */
	struct xp_span addresses, times;
	uint64_t base;
	uint32_t content; /* XP_NONE if there is no region */
	bool has_one_name;
};

/* The regions of an owner share a set. */
struct xp_region_cache {
	struct xp_resolver *resolver;
	bool is_by_domain, needs_addresses;
	uint8_t nr_added[1 << XP_REGION_SET_BITS];
	struct xp_cached_region sets[1 << XP_REGION_SET_BITS][XP_REGION_WAYS];
};

/* NULL if out of memory. Release it with free(). */
struct xp_region_cache *xp_region_cache_new(struct xp_resolver *resolver, const struct xp_query *query);
/* That of an address of a site, which is the requested one. It is valid until the next call. */
const struct xp_cached_region *xp_region_at(struct xp_region_cache *cache, const struct xp_site *site,
					    unsigned int index, uint64_t address, uint64_t time);

static inline struct xp_name_key xp_key_in_region(const struct xp_cached_region *region, uint64_t address)
{
	return (struct xp_name_key){
		.offset = region->has_one_name ? 0 : address - region->base,
		.content = region->content,
	};
}

#endif
