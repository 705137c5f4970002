// SPDX-License-Identifier: GPL-2.0-or-later
/* Finishes a profile, and answers questions about it. */
#include <math.h>

#include "analysis/profile.h"

uint32_t xp_profile_add_place(struct xp_profile *profile, struct xp_place place)
{
	const uint32_t index = xp_intern(&profile->places, &place, sizeof(place));

	return index == XP_NONE ? 0 : index + 1;
}

uint32_t xp_profile_add_address(struct xp_profile *profile, uint64_t address)
{
	return address ? xp_profile_add_place(profile, (struct xp_place){.address = address}) : 0;
}

static int compare_domains(const void *left, const void *right)
{
	const struct xp_profile_domain *a = left;
	const struct xp_profile_domain *b = right;

	return XP_ORDER(a->id, b->id);
}

bool xp_profile_finish(struct xp_profile *profile)
{
	if (!xp_profile_sort_rows(profile))
		return false;
	xp_sort(&profile->domains, compare_domains);
	xp_each (domain, &profile->domains)
		domain->load = (struct xp_domain_load){NAN, NAN, NAN, NAN, NAN, NAN};
	return true;
}

void xp_profile_free(struct xp_profile *profile)
{
	xp_provenance_free(&profile->provenance);
	xp_usage_free(&profile->usage);
	xp_strings_free(&profile->strings);
	xp_stacks_free(&profile->stacks);
	xp_interner_free(&profile->places);
	xp_interner_free(&profile->mappings);
	xp_rows_free(&profile->rows);
	free(profile->events.items);
	free(profile->domains.items);
	free(profile->cpus.items);
}

const struct xp_profile_domain *xp_profile_domain(const struct xp_profile *profile, uint32_t id)
{
	const struct xp_profile_domain key = {.id = (uint16_t)id};

	if (!profile->domains.count)
		return NULL;
	return bsearch(&key, profile->domains.items, profile->domains.count, sizeof(key), compare_domains);
}

const char *xp_profile_domain_name(const struct xp_profile *profile, uint32_t id)
{
	const struct xp_profile_domain *domain = xp_profile_domain(profile, id);

	return domain ? xp_profile_string(profile, domain->name) : "";
}

bool xp_profile_has_domain(const struct xp_profile *profile, const char *wanted)
{
	char safe[XP_MESSAGE_SIZE];

	/* The profile's names are safe text. */
	xp_copy_safe(safe, sizeof(safe), wanted);
	xp_each (domain, &profile->domains)
		if (xp_domain_matches(safe, domain->id, xp_profile_string(profile, domain->name)))
			return true;
	return false;
}

size_t xp_profile_event_rows(const struct xp_profile *profile, size_t first)
{
	size_t low = first;
	size_t high = profile->rows.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (xp_event_at(profile, middle) == xp_event_at(profile, first))
			low = middle + 1;
		else
			high = middle;
	}
	return low - first;
}

/* Each step may miss the CPU's cache, so each is taken for all before the next. */
void xp_get_rows(const struct xp_profile *profile, size_t first, size_t count, struct xp_row *rows)
{
	const struct xp_interner *codes = &profile->rows.codes;
	const struct xp_interner *names = &profile->strings.texts;

	for (size_t i = 0; i < count; i++)
		xp_prefetch(&codes->entries.items[xp_packed_row_at(&profile->rows, first + i)->parts.code]);
	for (size_t i = 0; i < count; i++) {
		const struct xp_row_key *code =
			xp_interned_key(codes, xp_packed_row_at(&profile->rows, first + i)->parts.code);

		xp_prefetch(&code->of[0]);
		xp_prefetch(&code->of[XP_NR_KEYS - 1]);
	}
	for (size_t i = 0; i < count; i++) {
		rows[i] = xp_row_at(&profile->rows, first + i);
		if (rows[i].key.of[XP_KEY_SYMBOL])
			xp_prefetch(&names->entries.items[rows[i].key.of[XP_KEY_SYMBOL] - 1]);
	}
	for (size_t i = 0; i < count; i++)
		xp_prefetch(xp_profile_string(profile, rows[i].key.of[XP_KEY_SYMBOL]));
}

void xp_prefetch_stack_at(const struct xp_profile *profile, size_t index)
{
	enum { SOON = 4, LATER = 8 };
	const struct xp_rows *rows = &profile->rows;
	const struct xp_interner *lists = &profile->stacks.lists;

	if (index + LATER >= rows->count)
		return;

	const uint32_t soon = rows->by_id.items[rows->ids[index + SOON]].parts.stack;
	const uint8_t *locations = xp_interned_key(lists, soon);

	xp_prefetch(&lists->entries.items[xp_packed_row_at(rows, index + LATER)->parts.stack]);
	xp_prefetch(locations);
	xp_prefetch(locations + lists->entries.items[soon].size);
}

size_t xp_profile_first_event_rows(const struct xp_profile *profile)
{
	if (!profile->rows.count || xp_event_at(profile, 0) != 0)
		return 0;
	return xp_profile_event_rows(profile, 0);
}
