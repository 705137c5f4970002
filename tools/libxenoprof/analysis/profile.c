// SPDX-License-Identifier: GPL-2.0-or-later
/* A profile's order, and questions about it. */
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

/* Ties go by numbers and then by names, so that the order does not depend on that of the samples. */
static int compare_rows(const void *left, const void *right, void *profile)
{
	static const enum xp_key numbers[] = {XP_KEY_DOMAIN, XP_KEY_SERVED, XP_KEY_VCPU, XP_KEY_CPU, XP_KEY_MODE};
	static const enum xp_key names[] = {XP_KEY_IMAGE, XP_KEY_SYMBOL, XP_KEY_LINE, XP_KEY_PROCESS};
	static const enum xp_key ids[] = {XP_KEY_PID, XP_KEY_TID};
	const struct xp_row *a = left;
	const struct xp_row *b = right;
	int order = XP_ORDER(a->key.of[XP_KEY_EVENT], b->key.of[XP_KEY_EVENT]);

	if (!order)
		order = XP_ORDER(b->total, a->total);
	if (!order)
		order = XP_ORDER(b->samples, a->samples);
	for (size_t i = 0; !order && i < XP_COUNT(numbers); i++)
		order = XP_ORDER(a->key.of[numbers[i]], b->key.of[numbers[i]]);
	for (size_t i = 0; !order && i < XP_COUNT(names); i++)
		order = strcmp(xp_profile_string(profile, a->key.of[names[i]]),
			       xp_profile_string(profile, b->key.of[names[i]]));
	for (size_t i = 0; !order && i < XP_COUNT(ids); i++)
		order = XP_ORDER(a->key.of[ids[i]], b->key.of[ids[i]]);
	if (!order)
		order = XP_ORDER(xp_row_address(profile, a), xp_row_address(profile, b));
	return order ? order : memcmp(&a->key, &b->key, sizeof(a->key));
}

bool xp_profile_set_rows(struct xp_profile *profile, const struct xp_interner *rows)
{
	/* After a failed allocation, a row may refer to a stack or an event that is not there. */
	if (xp_out_of_memory() || !xp_resize(&profile->rows, rows->entries.count))
		return false;
	for (uint32_t id = 0; id < rows->entries.count; id++) {
		const struct xp_row_key *key = xp_interned_key(rows, id);

		profile->rows.items[id] =
			(struct xp_row){.key = *key, .samples = rows->entries.items[id].value, .id = id};
	}
	return true;
}

void xp_profile_sort_rows(struct xp_profile *profile)
{
	if (profile->rows.count)
		qsort_r(profile->rows.items, profile->rows.count, sizeof(struct xp_row), compare_rows, profile);
}

bool xp_profile_finish(struct xp_profile *profile, const struct xp_interner *rows)
{
	if (!xp_profile_set_rows(profile, rows))
		return false;
	xp_sort(&profile->domains, compare_domains);
	xp_each (domain, &profile->domains)
		domain->load = (struct xp_domain_load){NAN, NAN, NAN, NAN, NAN, NAN};
	xp_profile_sort_rows(profile);
	return true;
}

void xp_profile_free(struct xp_profile *profile)
{
	xp_provenance_free(&profile->provenance);
	xp_usage_free(&profile->usage);
	xp_strings_free(&profile->strings);
	xp_interner_free(&profile->stacks);
	xp_interner_free(&profile->places);
	xp_interner_free(&profile->mappings);
	free(profile->rows.items);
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

uint32_t *xp_profile_index_rows(const struct xp_profile *profile)
{
	uint32_t *indexes = xp_alloc_array(profile->rows.count, sizeof(*indexes));

	for (uint32_t i = 0; indexes && i < profile->rows.count; i++)
		indexes[profile->rows.items[i].id] = i;
	return indexes;
}

size_t xp_profile_event_rows(const struct xp_profile *profile, size_t first)
{
	const struct xp_row *rows = profile->rows.items;
	size_t end = first;

	while (end < profile->rows.count && rows[end].key.of[XP_KEY_EVENT] == rows[first].key.of[XP_KEY_EVENT])
		end++;
	return end - first;
}

size_t xp_profile_first_event_rows(const struct xp_profile *profile)
{
	if (!profile->rows.count || profile->rows.items[0].key.of[XP_KEY_EVENT] != 0)
		return 0;
	return xp_profile_event_rows(profile, 0);
}
