/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What has been made of each address of an image, for all the processes and domains that have that image.
 *
 * One thread adds names, while any may look them up. A name is never changed or taken out.
 */
#ifndef XP_ANALYSIS_NAME_CACHE_H
#define XP_ANALYSIS_NAME_CACHE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/base.h"

/* What is wanted of an address: a location for a stack, or a row's code. A sample's mode is added to the last. */
enum xp_name_role { XP_AS_CALLER, XP_AS_PC, XP_AS_CODE };

/* What else the naming of a PC has shown. */
struct xp_leaf_status {
	bool has_symbol : 1;  /* it is in a known function */
	bool is_accepted : 1; /* by the filter of functions */
	uint8_t unnamed : 6;  /* an enum xp_unnamed */
};

/* A location or a code; XP_NONE if it is not known. */
struct xp_name {
	uint32_t number;
	struct xp_leaf_status status; /* of a code */
};

/* An offset in some content of regions, and a role. */
struct xp_name_key {
	uint64_t offset;
	uint32_t content;
	uint8_t role;
};

/* A slot. */
struct xp_cached_name {
	uint64_t offset;
	uint32_t number;
	_Atomic uint16_t content; /* from 1, and set last */
	uint8_t role;
	struct xp_leaf_status status;
};

/* Other threads hold the lock for reading. The one that adds takes it only to move the slots. */
struct xp_name_cache {
	pthread_rwlock_t lock;
	struct xp_cached_name *slots;
	unsigned int bits; /* of their number */
	size_t count;
};

/* False if out of memory. Free it then too. */
bool xp_name_cache_init(struct xp_name_cache *cache);
/* Of a key that it lacks. Once it is full, it takes no more, and gives false. */
bool xp_name_cache_add(struct xp_name_cache *cache, struct xp_name_key key, struct xp_name name);
void xp_name_cache_free(struct xp_name_cache *cache);

static inline size_t xp_name_home(struct xp_name_key key, unsigned int bits)
{
	return (key.offset ^ ((uint64_t)key.content << 8 | key.role) << 36) * XP_HASH_FACTOR >> (64 - bits);
}

/* Inline, since each frame of each stack passes here. */
static inline struct xp_name xp_name_cache_find(const struct xp_name_cache *cache, struct xp_name_key key)
{
	const size_t mask = ((size_t)1 << cache->bits) - 1;

	for (size_t at = xp_name_home(key, cache->bits);; at = (at + 1) & mask) {
		struct xp_cached_name *slot = &cache->slots[at];
		const uint32_t content = atomic_load_explicit(&slot->content, memory_order_acquire);

		if (!content)
			return (struct xp_name){.number = XP_NONE};
		if (slot->offset == key.offset && content - 1 == key.content && slot->role == key.role)
			return (struct xp_name){.number = slot->number, .status = slot->status};
	}
}

#endif
