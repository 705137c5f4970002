// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the entries of guests' snapshots, with those of one page table in a chain from the newest to the oldest. */
#include "host/snapshots.h"

/* The key of each of the three tables. */
struct key {
	uint64_t domain, number;
};

/* NULL if the table lacks the key. */
static const uint64_t *find_value(const struct xp_interner *table, uint64_t domain, uint64_t number)
{
	const struct key key = {.domain = domain, .number = number};
	const uint32_t index = xp_intern_find(table, &key, sizeof(key));

	return index == XP_NONE ? NULL : &table->entries.items[index].value;
}

/* A new value is 0. NULL if memory has run out. */
static uint64_t *find_or_add_value(struct xp_interner *table, uint64_t domain, uint64_t number)
{
	const struct key key = {.domain = domain, .number = number};
	const uint32_t index = xp_intern(table, &key, sizeof(key));

	return index == XP_NONE ? NULL : &table->entries.items[index].value;
}

/* Fill in the name of a process, or the place and file of a mapping. */
static bool describe_entry(struct xp_snapshot_entry *entry, struct xp_processes *processes, const struct xp_fact *fact)
{
	if (!fact->entry.end) {
		const char *name = xp_fact_text(fact, XP_FACT_TEXT);

		entry->name = xp_intern(&processes->names, name, strlen(name));
		return entry->name != XP_NONE;
	}
	entry->mapping = (struct xp_mapping){
		.start = fact->entry.start,
		.end = fact->entry.end,
		.offset = fact->entry.offset,
		.file = xp_processes_file(processes, (uint16_t)fact->entry.domain,
					  xp_fact_text(fact, XP_FACT_FILE_PATH),
					  xp_fact_text(fact, XP_FACT_FILE_IDENTITY)),
	};
	return entry->mapping.file != XP_NONE;
}

static bool add_entry(struct xp_snapshots *snapshots, struct xp_processes *processes, const struct xp_fact *fact)
{
	struct xp_snapshot_entry entry = {
		.from = fact->entry.time,
		.until = XP_FOREVER,
		.pid = (uint32_t)fact->entry.pid,
	};
	uint64_t *with_id = find_or_add_value(&snapshots->by_id, fact->entry.domain, fact->entry.id);
	uint64_t *newest = find_or_add_value(&snapshots->by_page_table, fact->entry.domain, fact->entry.page_table);

	if (!with_id || !newest)
		return false;
	if (!describe_entry(&entry, processes, fact))
		return false;
	entry.earlier = *newest ? (uint32_t)(*newest - 1) : XP_NONE;

	struct xp_snapshot_entry *slot = xp_push(&snapshots->entries);

	if (!slot)
		return false;
	*slot = entry;
	/* Nothing can end an entry whose id has gone to another, so it must name nothing. */
	if (*with_id)
		snapshots->entries.items[*with_id - 1].until = 0;
	*with_id = snapshots->entries.count;
	*newest = snapshots->entries.count;
	return true;
}

static void end_entry(struct xp_snapshots *snapshots, const struct xp_fact *fact)
{
	const uint64_t *with_id = find_value(&snapshots->by_id, fact->entry.domain, fact->entry.id);

	if (with_id && *with_id)
		snapshots->entries.items[*with_id - 1].until = fact->entry.time;
}

static bool end_snapshot(struct xp_snapshots *snapshots, const struct xp_fact *fact)
{
	uint64_t *latest = find_or_add_value(&snapshots->latest, fact->entry.domain, 0);

	if (!latest)
		return false;
	*latest = fact->entry.time;
	return true;
}

bool xp_snapshots_apply(struct xp_snapshots *snapshots, struct xp_processes *processes, const struct xp_fact *fact)
{
	switch (fact->kind) {
	case XP_FACT_GUEST_ENTRY:
		return add_entry(snapshots, processes, fact);
	case XP_FACT_GUEST_ENTRY_GONE:
		end_entry(snapshots, fact);
		return true;
	case XP_FACT_SNAPSHOT:
		return end_snapshot(snapshots, fact);
	default:
		return true;
	}
}

bool xp_was_introspected(const struct xp_snapshots *snapshots, uint16_t domain)
{
	return find_value(&snapshots->latest, domain, 0) != NULL;
}

static bool entry_matches(const struct xp_snapshot_entry *entry, uint64_t address)
{
	if (!address)
		return !entry->mapping.end;
	return xp_mapping_contains(&entry->mapping, address);
}

const struct xp_snapshot_entry *xp_snapshots_find(const struct xp_snapshots *snapshots,
						  const struct xp_processes *processes, const struct xp_site *site,
						  uint64_t address, uint64_t time, struct xp_span *span)
{
	const uint64_t *latest_time = find_value(&snapshots->latest, site->domain, 0);

	if (!latest_time)
		return NULL;

	const uint64_t *newest = find_value(&snapshots->by_page_table, site->domain, site->page_table);
	const struct xp_snapshot_entry *found = NULL;

	if (!newest || !*newest)
		return NULL;
	if (xp_processes_are_lost(processes, time, span))
		return NULL;

	for (uint32_t i = (uint32_t)(*newest - 1); i != XP_NONE; i = snapshots->entries.items[i].earlier) {
		const struct xp_snapshot_entry *entry = &snapshots->entries.items[i];
		const uint64_t until = MIN(entry->until, *latest_time);

		if (!entry_matches(entry, address))
			continue;
		xp_span_split(span, time, entry->from);
		xp_span_split(span, time, until);
		if (time < entry->from || time >= until)
			continue;
		/* A child of vfork() shares its parent's page table, so the sample could be of either. */
		if (!address && found && found->pid != entry->pid)
			return NULL;
		found = entry;
	}
	return found;
}

void xp_snapshots_free(struct xp_snapshots *snapshots)
{
	free(snapshots->entries.items);
	xp_interner_free(&snapshots->by_id);
	xp_interner_free(&snapshots->by_page_table);
	xp_interner_free(&snapshots->latest);
}
