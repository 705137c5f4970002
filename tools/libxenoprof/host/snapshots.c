// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the entries of guests' snapshots, in two lists for each page table. */
#include "host/by_time.h"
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

/* A process has the address 0. */
static void get_range(const void *entries, uint32_t number, uint64_t *start, uint64_t *end)
{
	const struct xp_mapping *mapping = &((const struct xp_snapshot_entry *)entries)[number].mapping;

	*start = mapping->start;
	*end = MAX(mapping->end, 1);
}

static struct xp_ranges ranges_of(const struct xp_snapshot_list *list, size_t first, size_t end)
{
	return (struct xp_ranges){.get = get_range, .context = list->entries.items, .first = first, .end = end};
}

static struct xp_snapshot_entry *entry_with_id(const struct xp_snapshots *snapshots, uint64_t value)
{
	return &snapshots->lists.items[value >> 32].entries.items[(uint32_t)value - 1];
}

static bool append(struct xp_snapshot_list *list, struct xp_snapshot_entry entry)
{
	const size_t count = list->entries.count;

	if (count) {
		entry.from = MAX(entry.from, list->entries.items[count - 1].from);
		entry.oldest = list->entries.items[count - 1].oldest;
	}
	while (entry.oldest < count && list->entries.items[entry.oldest].until <= entry.from)
		entry.oldest++;

	struct xp_snapshot_entry *slot = xp_push(&list->entries);

	if (!slot)
		return false;
	*slot = entry;
	return xp_range_index_update(&list->index, ranges_of(list, count, count + 1));
}

static bool add_entry(struct xp_snapshots *snapshots, struct xp_processes *processes, const struct xp_fact *fact)
{
	struct xp_snapshot_entry entry = {
		.from = fact->entry.time,
		.until = XP_FOREVER,
		.pid = (uint32_t)fact->entry.pid,
	};
	const struct key key = {.domain = fact->entry.domain, .number = fact->entry.page_table};
	const uint32_t pair = xp_intern(&snapshots->by_page_table, &key, sizeof(key));
	uint64_t *with_id = find_or_add_value(&snapshots->by_id, fact->entry.domain, fact->entry.id);

	if (!with_id || pair == XP_NONE || !xp_resize(&snapshots->lists, 2 * snapshots->by_page_table.entries.count))
		return false;
	if (!describe_entry(&entry, processes, fact))
		return false;

	const uint64_t index = 2 * (uint64_t)pair + (entry.mapping.end != 0);

	/* Nothing can end an entry whose id has gone to another, so it must name nothing. */
	if (*with_id)
		entry_with_id(snapshots, *with_id)->until = 0;
	if (!append(&snapshots->lists.items[index], entry))
		return false;
	*with_id = index << 32 | snapshots->lists.items[index].entries.count;
	return true;
}

static void end_entry(struct xp_snapshots *snapshots, const struct xp_fact *fact)
{
	const uint64_t *with_id = find_value(&snapshots->by_id, fact->entry.domain, fact->entry.id);

	if (with_id && *with_id)
		entry_with_id(snapshots, *with_id)->until = fact->entry.time;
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

/* Those that had begun by that time, less the first that had ended. It narrows the span. */
static struct xp_ranges entries_at(const struct xp_snapshot_list *list, uint64_t time, struct xp_span *span)
{
	const struct xp_snapshot_entry *entries = list->entries.items;
	const size_t count = xp_count_by_time(&list->entries, from, time, span);

	return ranges_of(list, count ? entries[count - 1].oldest : 0, count);
}

const struct xp_snapshot_entry *xp_snapshots_find(const struct xp_snapshots *snapshots,
						  const struct xp_processes *processes, const struct xp_site *site,
						  uint64_t address, uint64_t time, struct xp_span *span)
{
	const uint64_t *latest_time = find_value(&snapshots->latest, site->domain, 0);

	if (!latest_time)
		return NULL;

	const struct key key = {.domain = site->domain, .number = site->page_table};
	const uint32_t pair = xp_intern_find(&snapshots->by_page_table, &key, sizeof(key));

	if (pair >= snapshots->lists.count / 2 || xp_processes_are_lost(processes, time, span))
		return NULL;

	const struct xp_snapshot_list *list = &snapshots->lists.items[2 * (size_t)pair + (address != 0)];
	struct xp_ranges left = entries_at(list, time, span);
	const struct xp_snapshot_entry *found = NULL;

	while ((left.end = xp_last_range(&list->index, left, address, &XP_ALWAYS)) != XP_NONE) {
		const struct xp_snapshot_entry *entry = &list->entries.items[left.end];
		const uint64_t until = MIN(entry->until, *latest_time);

		xp_span_split(span, time, until);
		if (time >= until)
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
	xp_each (list, &snapshots->lists) {
		free(list->entries.items);
		xp_range_index_free(&list->index);
	}
	free(snapshots->lists.items);
	xp_interner_free(&snapshots->by_id);
	xp_interner_free(&snapshots->by_page_table);
	xp_interner_free(&snapshots->latest);
}
