/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of keys of any size, which numbers them from 0 in the order in which they come. */
#ifndef XP_BASE_INTERN_H
#define XP_BASE_INTERN_H

#include "base/buffer.h"
#include "base/slots.h"
#include "base/vector.h"

#define XP_HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)
#define XP_PREFETCH_STEPS 3

/* The keys, and a hash table of their numbers. One that is all zero is empty. */
struct xp_interner {
	struct xp_buffer keys;
	XP_VECTOR(struct xp_interned) entries;
	struct xp_slots slots;
};

/* One key: where it lies in the keys, and a value that goes with it. */
struct xp_interned {
	size_t offset;
	uint32_t size, hash;
	uint64_t value; /* the user's; 0 at first */
};

/* XP_NONE if out of memory. */
uint32_t xp_intern(struct xp_interner *interner, const void *key, size_t size);
uint32_t xp_intern_find(const struct xp_interner *interner, const void *key, size_t size);
/* The same as xp_intern(), with what xp_hash() gives for the key. */
uint32_t xp_intern_hashed(struct xp_interner *interner, const void *key, size_t size, uint32_t hash);
uint32_t xp_hash(const void *data, size_t size);
/* A large table misses the CPU's cache at each step of a lookup. Give the hashes of keys to come, the nearest first. */
void xp_intern_prefetch(const struct xp_interner *interner, const uint32_t hashes[XP_PREFETCH_STEPS]);
void xp_interner_clear(struct xp_interner *interner);
void xp_interner_free(struct xp_interner *interner);

/* Aligned to 8 and followed by a NUL. Good until the next xp_intern(). */
static inline const void *xp_interned_key(const struct xp_interner *interner, uint32_t index)
{
	return interner->keys.data + interner->entries.items[index].offset;
}

#endif
