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

#include "host/span.h"

/* Where a function has one name throughout, one slot can serve all of it that lies in an aligned block. */
#define XP_NAME_BLOCK_BITS 6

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

/* An offset in some content of regions. */
struct xp_name_key {
	uint64_t offset;
	uint32_t content;
};

/* A slot, for some offsets in a row. */
struct xp_cached_name {
	uint64_t offset;
	uint32_t number;
	_Atomic uint16_t content; /* from 1, and set last */
	uint8_t more;		  /* offsets after the first */
	struct xp_leaf_status status;
};

/* The slots. */
struct xp_name_table {
	struct xp_cached_name *slots;
	unsigned int bits;	 /* of their number */
	unsigned int block_bits; /* 0, or XP_NAME_BLOCK_BITS */
};

/* All zero is closed. */
struct xp_name_cache {
	struct xp_name_table table;
	pthread_rwlock_t
		*lock; /* other threads hold it for reading; the one that adds takes it only to move the slots */
	size_t count;
};

/* If it runs out of memory, it may only be closed. */
void xp_name_cache_open(struct xp_name_cache *cache, pthread_rwlock_t *lock, bool has_blocks);
/* For a key that it lacks, and those of the offsets that share its block. Once it is full it gives false. */
bool xp_name_cache_add(struct xp_name_cache *cache, struct xp_name_key key, struct xp_span offsets,
		       struct xp_name name);
void xp_name_cache_close(struct xp_name_cache *cache);

static inline size_t xp_name_home(const struct xp_name_table *table, struct xp_name_key key)
{
	const uint64_t hash = (key.offset >> table->block_bits ^ (uint64_t)key.content << 40) * XP_HASH_FACTOR;

	return (hash ^ hash >> 32) * XP_HASH_FACTOR >> (64 - table->bits);
}

static inline void xp_prefetch_name(const struct xp_name_table *table, struct xp_name_key key)
{
	xp_prefetch(&table->slots[xp_name_home(table, key)]);
}

/* Inline, since each frame of each stack passes here. */
static inline struct xp_name xp_find_name_of(const struct xp_name_table *table, struct xp_name_key key)
{
	const size_t mask = ((size_t)1 << table->bits) - 1;

	for (size_t at = xp_name_home(table, key);; at = (at + 1) & mask) {
		struct xp_cached_name *slot = &table->slots[at];
		const uint32_t content = atomic_load_explicit(&slot->content, memory_order_acquire);

		if (!content)
			return (struct xp_name){.number = XP_NONE};
		if (key.offset - slot->offset <= slot->more && content - 1 == key.content)
			return (struct xp_name){.number = slot->number, .status = slot->status};
	}
}

#endif
