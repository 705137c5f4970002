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
static bool add(struct xp_sightings *sightings, struct xp_processes *processes, const struct xp_fact *fact)
{
	const bool mapped = fact->seen.end;
	const uint32_t text =
		mapped ? xp_processes_file(processes, (uint16_t)fact->seen.domain, fact->texts[0], fact->texts[1])
		       : xp_intern(&processes->names, fact->texts[0], strlen(fact->texts[0]));
	uint64_t *id = value_of(&sightings->ids, fact->seen.domain, fact->seen.id);
	uint64_t *latest = value_of(&sightings->roots, fact->seen.domain, fact->seen.root);
	struct xp_sighting *item = text != XP_NONE && id && latest ? xp_push(&sightings->items) : NULL;

	if (!item)
		return false;
	if (*id)
		sightings->items.items[*id - 1].until = 0;
	*item = (struct xp_sighting){fact->seen.time,
				     XP_FOREVER,
				     (uint32_t)fact->seen.pid,
				     text,
				     {fact->seen.start, fact->seen.end, fact->seen.offset, text},
				     (uint32_t)*latest - 1};
	*id = *latest = sightings->items.count;
	return true;
}

bool xp_sightings_apply(struct xp_sightings *sightings, struct xp_processes *processes, const struct xp_fact *fact)
{
	if (fact->kind == XP_FACT_SEEN)
		return add(sightings, processes, fact);

	if (fact->kind == XP_FACT_UNSEEN) {
		const struct xp_interned *id = find(&sightings->ids, fact->seen.domain, fact->seen.id);

		if (id && id->value)
			sightings->items.items[id->value - 1].until = fact->seen.time;
		return true;
	}

	uint64_t *horizon = value_of(&sightings->horizons, fact->seen.domain, 0);

	if (horizon)
		*horizon = fact->seen.time;
	return horizon;
}

bool xp_was_introspected(const struct xp_sightings *sightings, uint16_t domain)
{
	return find(&sightings->horizons, domain, 0);
}

const struct xp_sighting *xp_sighting_at(const struct xp_sightings *sightings, const struct xp_processes *processes,
					 const struct xp_site *site, uint64_t address, uint64_t time,
					 struct xp_span *span)
{
	const struct xp_interned *horizon = find(&sightings->horizons, site->domain, 0);
	const struct xp_interned *latest = horizon ? find(&sightings->roots, site->domain, site->root) : NULL;
	const struct xp_sighting *found = NULL;

	if (!latest || xp_processes_are_blind(processes, time, span))
		return NULL;
	for (uint32_t i = (uint32_t)latest->value - 1; i != XP_NONE; i = sightings->items.items[i].earlier) {
		const struct xp_sighting *item = &sightings->items.items[i];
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

void xp_sightings_free(struct xp_sightings *sightings)
{
	xp_interner_free(&sightings->ids);
	xp_interner_free(&sightings->roots);
	xp_interner_free(&sightings->horizons);
	free(sightings->items.items);
}
