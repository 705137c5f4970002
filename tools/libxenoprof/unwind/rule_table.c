// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the table of rules at most half full. */
#include "unwind/rule_table.h"

enum { LEAST_BITS = 10, MOST_BITS = 21 };

static size_t nr_slots(const struct xp_rule_table *table)
{
	return table->slots ? (size_t)1 << table->bits : 0;
}

static bool grow(struct xp_rule_table *table)
{
	struct xp_rule_table larger = {.nr_used = table->nr_used, .bits = MAX(table->bits + 1, LEAST_BITS)};

	larger.slots = xp_alloc_array((size_t)1 << larger.bits, sizeof(*larger.slots));
	if (!larger.slots)
		return false;
	for (size_t i = 0; i < nr_slots(table); i++)
		if (table->slots[i].key)
			*xp_rule_slot(&larger, table->slots[i].key) = table->slots[i];
	free(table->slots);
	*table = larger;
	return true;
}

static bool make_room(struct xp_rule_table *table)
{
	if (2 * table->nr_used < nr_slots(table))
		return true;
	if (table->bits == MOST_BITS)
		xp_rule_table_free(table);
	return grow(table);
}

void xp_rule_table_add(struct xp_rule_table *table, uint64_t key, uint64_t rule)
{
	if (!make_room(table))
		return;
	*xp_rule_slot(table, key) = (struct xp_rule_slot){.key = key, .rule = rule};
	table->nr_used++;
}

void xp_rule_table_free(struct xp_rule_table *table)
{
	free(table->slots);
	*table = (struct xp_rule_table){0};
}
