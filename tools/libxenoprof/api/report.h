/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the API that read samples share. */
#ifndef XP_API_REPORT_H
#define XP_API_REPORT_H

#include "analysis/notices.h"
#include "output/formats.h"

/* Fill in the input, the filters and the images of a query. */
bool xp_query_from_options(struct xp_query *query, const struct xp_report_options *options, struct xp_error *error);
/* Load an empty profile as the format needs it, and fill in the keys to show. timeline may be NULL if it needs none. */
bool xp_load_for_format(const struct xp_report_options *options, struct xp_profile *profile, struct xp_key_list *keys,
			struct xp_timeline *timeline, struct xp_notices *notices, struct xp_error *error);
/* Give the notices to the options' listeners; but not as text if the output shows them. */
void xp_tell_report_notices(const struct xp_report_options *options, const struct xp_notices *notices, bool are_shown);
/* exits.c: a new object, as "xenoprof exits --format json" would have it; NULL if the input has no trace. */
json_object *xp_exits_for_report(const struct xp_report_options *options);

#endif
