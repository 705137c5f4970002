// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells OProfile's sample files from our own recordings. */
#include "analysis/input.h"
#include "oprofile/legacy/legacy.h"

bool xp_load_input(struct xp_profile *profile, const struct xp_query *query, const struct xp_legacy_options *legacy,
		   struct xp_error *error)
{
	struct xp_query actual = *query;
	char inside[PATH_MAX];

	xp_query_enter_archive(&actual, inside);
	if (xp_is_legacy_profile(actual.input))
		return xp_legacy_load(profile, &actual, legacy, error);
	return xp_profile_load(profile, &actual, error);
}
