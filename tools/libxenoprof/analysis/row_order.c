// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Sorts a profile's rows: by event, and then with the largest total or the most samples first. Ties go by numbers and
 * then by names, so that the order does not depend on that of the samples.
 *
 * Only the parts that rows share are ever compared, to rank them. The rows are then sorted by one number after
 * another, from the one that matters least.
 */
#include "analysis/profile.h"

#define NAMES \
	(XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_LINE) | XP_KEY_BIT(XP_KEY_PROCESS) | \
	 XP_KEY_BIT(XP_KEY_PROGRAM) | XP_KEY_BIT(XP_KEY_THREAD_NAME))

enum { MOST_KEYS = 6 };

/* Some keys of one part, the weightiest first. */
struct ranking {
	bool is_of_code;
	unsigned int nr_keys;
	enum xp_key keys[MOST_KEYS];
};

/* The weightiest last. */
static const struct ranking tie_breakers[] = {
	{.is_of_code = true, .nr_keys = 4, .keys = {XP_KEY_ADDRESS, XP_KEY_INLINED, XP_KEY_CODE, XP_KEY_PLACE}},
	{.nr_keys = 6,
	 .keys = {XP_KEY_PROCESS, XP_KEY_PID, XP_KEY_TID, XP_KEY_HYPERCALL, XP_KEY_PROGRAM, XP_KEY_THREAD_NAME}},
	{.is_of_code = true, .nr_keys = 4, .keys = {XP_KEY_MODE, XP_KEY_IMAGE, XP_KEY_SYMBOL, XP_KEY_LINE}},
	{.nr_keys = 4, .keys = {XP_KEY_DOMAIN, XP_KEY_SERVED, XP_KEY_VCPU, XP_KEY_CPU}},
};
static const struct ranking by_event = {.nr_keys = 1, .keys = {XP_KEY_EVENT}};

/* A sort under way. */
struct sorter {
	const struct xp_profile *profile;
	size_t count;
	struct xp_pair *pairs;	 /* the values are the ids, in their order so far */
	struct xp_pair *scratch; /* between sorts, it has the keys */
	const struct ranking *ranking;
};

static const struct xp_interner *ranked_parts(const struct sorter *sorter)
{
	return sorter->ranking->is_of_code ? &sorter->profile->rows.codes : &sorter->profile->rows.contexts;
}

static int compare_by(const struct xp_profile *profile, enum xp_key key, const struct xp_row_key *a,
		      const struct xp_row_key *b)
{
	const bool is_name = XP_KEY_BIT(key) & NAMES;

	if (key == XP_KEY_ADDRESS)
		return XP_ORDER(xp_key_address(profile, a), xp_key_address(profile, b));
	if (is_name && a->of[key] != b->of[key])
		return strcmp(xp_profile_string(profile, a->of[key]), xp_profile_string(profile, b->of[key]));
	return XP_ORDER(a->of[key], b->of[key]);
}

static int compare_parts(const void *left, const void *right, void *context)
{
	const struct sorter *sorter = context;
	const struct xp_row_key *a = xp_interned_key(ranked_parts(sorter), *(const uint32_t *)left);
	const struct xp_row_key *b = xp_interned_key(ranked_parts(sorter), *(const uint32_t *)right);
	int order = 0;

	for (unsigned int i = 0; !order && i < sorter->ranking->nr_keys; i++)
		order = compare_by(sorter->profile, sorter->ranking->keys[i], a, b);
	return order;
}

static bool are_all_tied(struct sorter *sorter)
{
	for (uint32_t part = 1; part < ranked_parts(sorter)->entries.count; part++)
		if (compare_parts(&(uint32_t){0}, &part, sorter))
			return false;
	return true;
}

/* The caller frees them. NULL if out of memory. */
static uint32_t *rank_parts(struct sorter *sorter)
{
	const size_t count = ranked_parts(sorter)->entries.count;
	uint32_t *sorted = xp_alloc_array(count, sizeof(*sorted));
	uint32_t *ranks = sorted ? xp_alloc_array(count, sizeof(*ranks)) : NULL;

	if (ranks) {
		for (uint32_t i = 0; i < count; i++)
			sorted[i] = i;
		qsort_r(sorted, count, sizeof(*sorted), compare_parts, sorter);
		for (size_t i = 1; i < count; i++)
			ranks[sorted[i]] =
				ranks[sorted[i - 1]] + (compare_parts(&sorted[i - 1], &sorted[i], sorter) != 0);
	}
	free(sorted);
	return ranks;
}

/* By id. The rows are read in the order in which they lie, and only these smaller numbers in any other. */
static uint32_t *keys_of(const struct sorter *sorter)
{
	return &sorter->scratch->key;
}

static void sort_by_keys(const struct sorter *sorter)
{
	const uint32_t *keys = keys_of(sorter);

	for (size_t i = 0; i < sorter->count; i++)
		sorter->pairs[i].key = keys[sorter->pairs[i].value];
	xp_sort_pairs(sorter->pairs, sorter->count, sorter->scratch);
}

static void sort_by_parts(struct sorter *sorter, const struct ranking *ranking)
{
	const struct xp_packed_row *rows = sorter->profile->rows.by_id.items;

	sorter->ranking = ranking;

	uint32_t *ranks = are_all_tied(sorter) ? NULL : rank_parts(sorter);

	if (!ranks)
		return;
	for (size_t id = 0; id < sorter->count; id++)
		keys_of(sorter)[id] = ranks[ranking->is_of_code ? rows[id].parts.code : rows[id].parts.context];
	free(ranks);
	sort_by_keys(sorter);
}

static uint64_t figure_of(const struct xp_rows *rows, size_t id, bool is_total)
{
	if (!is_total)
		return rows->by_id.items[id].samples;
	return id < rows->totals.count ? rows->totals.items[id] : 0;
}

/* The largest first: by their lower halves, and then by their upper if they have any. */
static void sort_by_figures(const struct sorter *sorter, bool is_total)
{
	uint64_t all_bits = 1;

	for (unsigned int shift = 0; shift < 64 && all_bits >> shift; shift += 32) {
		for (size_t id = 0; id < sorter->count; id++) {
			const uint64_t figure = figure_of(&sorter->profile->rows, id, is_total);

			keys_of(sorter)[id] = ~(uint32_t)(figure >> shift);
			all_bits |= figure;
		}
		sort_by_keys(sorter);
	}
}

static void sort(struct sorter *sorter)
{
	const struct xp_rows *rows = &sorter->profile->rows;

	for (uint32_t id = 0; id < sorter->count; id++)
		sorter->pairs[id] = (struct xp_pair){.key = rows->by_id.items[id].parts.stack, .value = id};
	xp_sort_pairs(sorter->pairs, sorter->count, sorter->scratch);
	for (size_t i = 0; i < XP_COUNT(tie_breakers); i++)
		sort_by_parts(sorter, &tie_breakers[i]);
	sort_by_figures(sorter, false);
	if (rows->totals.count)
		sort_by_figures(sorter, true);
	sort_by_parts(sorter, &by_event);
}

bool xp_profile_sort_rows(struct xp_profile *profile)
{
	struct xp_rows *rows = &profile->rows;
	struct sorter sorter = {.profile = profile, .count = rows->by_id.count};

	free(rows->slots.items);
	rows->slots = (struct xp_slots){0};
	sorter.pairs = xp_alloc_array(sorter.count, sizeof(*sorter.pairs));
	sorter.scratch = xp_alloc_array(sorter.count, sizeof(*sorter.scratch));

	/* After a failed allocation, a row may refer to a stack or an event that is not there. */
	if (sorter.pairs && sorter.scratch && !xp_out_of_memory())
		sort(&sorter);
	free(sorter.scratch);

	rows->ids = xp_out_of_memory() ? NULL : xp_alloc_array(sorter.count, sizeof(*rows->ids));
	if (rows->ids && sorter.pairs)
		for (; rows->count < sorter.count; rows->count++)
			rows->ids[rows->count] = sorter.pairs[rows->count].value;
	free(sorter.pairs);
	return rows->ids;
}
