// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Guests' processes and mappings. A root is soon reused, so each thing holds only from the
 * end of the first look that found it to the beginning of the last.
 */
#include "host/host.h"

struct key {
	uint64_t domain, number;
};

static const struct xp_interned *find(const struct xp_interner *interner, uint64_t domain, uint64_t number)
{
	const uint32_t index = xp_intern_find(interner, &(struct key){domain, number}, sizeof(struct key));

	return index == XP_NONE ? NULL : &interner->entries.items[index];
}

static uint64_t *value_of(struct xp_interner *interner, uint64_t domain, uint64_t number)
{
	const uint32_t index = xp_intern(interner, &(struct key){domain, number}, sizeof(struct key));

	return index == XP_NONE ? NULL : &interner->entries.items[index].value;
}

/* The values of ids and roots are an index + 1. */
static bool add(struct xp_snapshots *snapshots, struct xp_processes *processes, const struct xp_fact *fact)
{
	const bool mapped = fact->entry.end;
	const uint32_t text =
		mapped ? xp_processes_file(processes, (uint16_t)fact->entry.domain, fact->texts[0], fact->texts[1])
		       : xp_intern(&processes->names, fact->texts[0], strlen(fact->texts[0]));
	uint64_t *id = value_of(&snapshots->ids, fact->entry.domain, fact->entry.id);
	uint64_t *latest = value_of(&snapshots->roots, fact->entry.domain, fact->entry.page_table);
	struct xp_snapshot_entry *item = text != XP_NONE && id && latest ? xp_push(&snapshots->items) : NULL;

	if (!item)
		return false;
	if (*id)
		snapshots->items.items[*id - 1].until = 0;
	*item = (struct xp_snapshot_entry){fact->entry.time,
					   XP_FOREVER,
					   (uint32_t)fact->entry.pid,
					   text,
					   {fact->entry.start, fact->entry.end, fact->entry.offset, text},
					   (uint32_t)*latest - 1};
	*id = *latest = snapshots->items.count;
	return true;
}

bool xp_snapshots_apply(struct xp_snapshots *snapshots, struct xp_processes *processes, const struct xp_fact *fact)
{
	if (fact->kind == XP_FACT_GUEST_ENTRY)
		return add(snapshots, processes, fact);

	if (fact->kind == XP_FACT_GUEST_ENTRY_GONE) {
		const struct xp_interned *id = find(&snapshots->ids, fact->entry.domain, fact->entry.id);

		if (id && id->value)
			snapshots->items.items[id->value - 1].until = fact->entry.time;
		return true;
	}

	uint64_t *horizon = value_of(&snapshots->horizons, fact->entry.domain, 0);

	if (horizon)
		*horizon = fact->entry.time;
	return horizon;
}

bool xp_was_introspected(const struct xp_snapshots *snapshots, uint16_t domain)
{
	return find(&snapshots->horizons, domain, 0);
}

const struct xp_snapshot_entry *xp_snapshots_find(const struct xp_snapshots *snapshots,
						  const struct xp_processes *processes, const struct xp_site *site,
						  uint64_t address, uint64_t time, struct xp_span *span)
{
	const struct xp_interned *horizon = find(&snapshots->horizons, site->domain, 0);
	const struct xp_interned *latest = horizon ? find(&snapshots->roots, site->domain, site->page_table) : NULL;
	const struct xp_snapshot_entry *found = NULL;

	if (!latest || xp_processes_are_lost(processes, time, span))
		return NULL;
	for (uint32_t i = (uint32_t)latest->value - 1; i != XP_NONE; i = snapshots->items.items[i].earlier) {
		const struct xp_snapshot_entry *item = &snapshots->items.items[i];
		const uint64_t until = MIN(item->until, horizon->value);

		if (address ? address < item->mapping.start || address >= item->mapping.end : item->mapping.end)
			continue;
		xp_span_split(span, time, item->from);
		xp_span_split(span, time, until);
		if (time < item->from || time >= until)
			continue;
		/* A child of vfork() shares its parent's root. */
		if (found && found->pid != item->pid && !address)
			return NULL;
		found = item;
	}
	return found;
}

void xp_snapshots_free(struct xp_snapshots *snapshots)
{
	xp_interner_free(&snapshots->ids);
	xp_interner_free(&snapshots->roots);
	xp_interner_free(&snapshots->horizons);
	free(snapshots->items.items);
}
