/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The rules that have been worked out, by file and offset. Every frame of every sample is looked up here, and the
 * recorder wakes with the CPU's caches cold. So a slot holds both the key and the rule.
 */
#ifndef XP_UNWIND_RULE_TABLE_H
#define XP_UNWIND_RULE_TABLE_H

#include "base/base.h"

/* A key is never 0, which marks an empty slot. */
struct xp_rule_slot {
	uint64_t key, rule;
};

/* One that is all zero is empty, and has no slots. */
struct xp_rule_table {
	struct xp_rule_slot *slots;
	size_t nr_used;
	unsigned int bits; /* of the number of slots */
};

/* A file's serial number is never 0. The key is unique for an offset of 32 bits. */
static inline uint64_t xp_rule_key(uint32_t serial, uint64_t offset)
{
	return (uint64_t)serial << 32 | offset;
}

/* The slot that has the key, or the empty one where it belongs. The table must have slots. */
static inline struct xp_rule_slot *xp_rule_slot(const struct xp_rule_table *table, uint64_t key)
{
	size_t at = key * XP_HASH_FACTOR >> (64 - table->bits);

	while (table->slots[at].key != key && table->slots[at].key)
		at = (at + 1) & (((size_t)1 << table->bits) - 1);
	return &table->slots[at];
}

/* For a key that it does not have. A table that is as large as may be first forgets all the others. */
void xp_rule_table_add(struct xp_rule_table *table, uint64_t key, uint64_t rule);
void xp_rule_table_free(struct xp_rule_table *table);

#endif
