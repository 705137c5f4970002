// SPDX-License-Identifier: GPL-2.0-or-later
/* Maps each part of the old rows to a new one, when a row first needs it. */
#include "analysis/regroup.h"

/* The state of one call. */
struct regrouper {
	struct xp_profile *profile;
	const struct xp_rows *all;
	const struct xp_query *query;
	uint32_t *contexts; /* by the old number: the new one; XP_NONE if its domain is not chosen */
	uint32_t *codes;    /* likewise, 1 + the new one; 0 until it is needed */
};

static void map_contexts(const struct regrouper *regrouper, const struct xp_domain_filter *domains)
{
	struct xp_profile *profile = regrouper->profile;

	for (uint32_t i = 0; i < regrouper->all->contexts.entries.count; i++) {
		struct xp_row_key key = *(const struct xp_row_key *)xp_interned_key(&regrouper->all->contexts, i);
		const uint16_t domain = (uint16_t)key.of[XP_KEY_DOMAIN];
		const bool is_chosen =
			xp_domain_filter_accepts(domains, domain, xp_profile_domain_name(profile, domain));

		xp_keep_keys(&key, regrouper->query->keys | XP_KEY_BIT(XP_KEY_EVENT));
		regrouper->contexts[i] = is_chosen ? xp_add_context(&profile->rows, key) : XP_NONE;
	}
}

static uint32_t map_code(const struct regrouper *regrouper, uint32_t old)
{
	if (!regrouper->codes[old]) {
		struct xp_row_key key = *(const struct xp_row_key *)xp_interned_key(&regrouper->all->codes, old);

		xp_keep_keys(&key, xp_keys_of_code(regrouper->query, key.of[XP_KEY_IMAGE], key.of[XP_KEY_PLACE]));
		regrouper->codes[old] = xp_add_code(&regrouper->profile->rows, key) + 1;
	}
	return regrouper->codes[old] - 1;
}

static void add_row(const struct regrouper *regrouper, uint32_t old_id)
{
	const struct xp_rows *all = regrouper->all;
	const struct xp_packed_row old = all->by_id.items[old_id];
	struct xp_profile *profile = regrouper->profile;

	if (regrouper->contexts[old.parts.context] == XP_NONE)
		return;

	const struct xp_row_parts parts = {
		.context = regrouper->contexts[old.parts.context],
		.code = map_code(regrouper, old.parts.code),
		.stack = xp_query_has(regrouper->query, XP_KEY_STACK) ? old.parts.stack : 0,
	};
	const uint32_t id = xp_add_to_row(&profile->rows, parts, old.samples);

	if (id != XP_NONE && old_id < all->late.count)
		xp_add_late(&profile->rows, id, all->late.items[old_id]);
	profile->events.items[xp_context_of(all, old_id)->of[XP_KEY_EVENT]].busy += old.samples;
}

bool xp_regroup(struct xp_profile *profile, const struct xp_rows *all, const struct xp_query *query,
		const struct xp_domain_filter *domains)
{
	const struct regrouper regrouper = {
		.profile = profile,
		.all = all,
		.query = query,
		.contexts = xp_alloc_array(all->contexts.entries.count, sizeof(uint32_t)),
		.codes = xp_alloc_array(all->codes.entries.count, sizeof(uint32_t)),
	};

	xp_rows_free(&profile->rows);
	xp_each (event, &profile->events)
		event->busy = 0;
	if (regrouper.contexts && regrouper.codes) {
		map_contexts(&regrouper, domains);
		for (uint32_t id = 0; id < all->by_id.count; id++)
			add_row(&regrouper, id);
	}
	free(regrouper.contexts);
	free(regrouper.codes);
	return xp_profile_sort_rows(profile);
}
