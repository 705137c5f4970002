// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells OProfile's sample files from our own recordings. */
#include "oprofile/legacy/legacy.h"

static bool load(struct xp_profile *profile, const struct xp_query *query, const struct xp_legacy_options *legacy,
		 struct xp_error *error)
{
	xp_each (part, &query->inputs->parts)
		if (!part->is_legacy)
			return xp_profile_load(profile, query, error);
	return xp_legacy_load(profile, query, legacy, error);
}

bool xp_load_input(struct xp_profile *profile, const struct xp_query *query, const struct xp_legacy_options *legacy,
		   struct xp_error *error)
{
	struct xp_search search = xp_search_for(&query->images, query->notifier);

	xp_search_enter(&search);

	const bool ok = load(profile, query, legacy, error);

	xp_search_end(&search);
	return ok;
}
