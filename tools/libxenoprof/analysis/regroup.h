/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a profile's rows anew, by fewer keys or for fewer domains, without reading its samples again. */
#ifndef XP_ANALYSIS_REGROUP_H
#define XP_ANALYSIS_REGROUP_H

#include "analysis/query.h"
#include "host/domain_filter.h"

/*
 * Replace its rows, and its events' busy samples, by what the query would give for those domains. all has the rows of
 * every sample, by the query's keys and more, among them the domain and the mode. False if out of memory.
 */
bool xp_regroup(struct xp_profile *profile, const struct xp_rows *all, const struct xp_query *query,
		const struct xp_domain_filter *domains);

#endif
