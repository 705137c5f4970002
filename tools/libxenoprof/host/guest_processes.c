// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the name and the mappings of each process of a guest, by its number. */
#include "host/guest_processes.h"

/* A key of the numbers. */
struct key {
	uint64_t domain, number;
};

static void get_range(const void *mappings, uint32_t number, uint64_t *start, uint64_t *end)
{
	const struct xp_mapping *mapping = &((const struct xp_mapping *)mappings)[number];

	*start = mapping->start;
	*end = mapping->end;
}

static struct xp_ranges ranges_from(const struct xp_guest_process *process, size_t first)
{
	return (struct xp_ranges){
		.get = get_range, .context = process->mappings.items, .first = first, .end = process->mappings.count};
}

static bool add_mapping(struct xp_guest_process *process, struct xp_processes *processes, const struct xp_fact *fact)
{
	const uint32_t file =
		xp_processes_file(processes, (uint16_t)fact->guest.domain, xp_fact_text(fact, XP_FACT_FILE_PATH),
				  xp_fact_text(fact, XP_FACT_FILE_IDENTITY));
	struct xp_mapping *mapping = file == XP_NONE ? NULL : xp_push(&process->mappings);

	if (!mapping)
		return false;
	*mapping = (struct xp_mapping){
		.start = fact->guest.start,
		.end = fact->guest.end,
		.offset = fact->guest.offset,
		.file = file,
	};
	return xp_range_index_update(&process->index, ranges_from(process, process->mappings.count - 1));
}

bool xp_guest_processes_apply(struct xp_guest_processes *guests, struct xp_processes *processes,
			      const struct xp_fact *fact)
{
	const struct key key = {.domain = fact->guest.domain, .number = fact->guest.number};
	const uint32_t index = xp_intern(&guests->numbers, &key, sizeof(key));
	const char *name = xp_fact_text(fact, XP_FACT_TEXT);

	if (index == XP_NONE || !xp_resize(&guests->items, guests->numbers.entries.count))
		return false;

	struct xp_guest_process *process = &guests->items.items[index];

	if (fact->kind == XP_FACT_GUEST_MAPPING)
		return add_mapping(process, processes, fact);
	process->name = xp_intern(&processes->names, name, strlen(name)) + 1;
	return process->name != 0;
}

static const struct xp_guest_process *find_process(const struct xp_guest_processes *guests, const struct xp_site *site)
{
	const struct key key = {.domain = site->domain, .number = site->page_table};
	const uint32_t index = xp_intern_find(&guests->numbers, &key, sizeof(key));

	return index < guests->items.count ? &guests->items.items[index] : NULL;
}

const char *xp_guest_process_name(const struct xp_guest_processes *guests, const struct xp_processes *processes,
				  const struct xp_site *site)
{
	const struct xp_guest_process *process = find_process(guests, site);

	return process && process->name ? xp_interned_key(&processes->names, process->name - 1) : NULL;
}

const struct xp_mapping *xp_guest_process_mapping(const struct xp_guest_processes *guests, const struct xp_site *site,
						  uint64_t address, struct xp_span *around)
{
	const struct xp_guest_process *process = find_process(guests, site);

	if (!process)
		return NULL;

	const uint32_t found = xp_first_range(&process->index, ranges_from(process, 0), address, around);

	return found == XP_NONE ? NULL : &process->mappings.items[found];
}

void xp_guest_processes_free(struct xp_guest_processes *guests)
{
	xp_each (process, &guests->items) {
		free(process->mappings.items);
		xp_range_index_free(&process->index);
	}
	free(guests->items.items);
	xp_interner_free(&guests->numbers);
}
