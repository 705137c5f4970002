/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report's table of domains: how their samples divide, and what each costs in CPUs. */
#ifndef XP_OUTPUT_DOMAIN_TABLE_H
#define XP_OUTPUT_DOMAIN_TABLE_H

#include "analysis/profile.h"

/* The domains that a report lists, by id. */
struct xp_shown_domains {
	const struct xp_profile_domain **items;
	size_t count, capacity;
	size_t nr_left_out;
};

/* Those that ran or wanted to; of more than most, the busiest. most is 0 for all. Free the items. */
struct xp_shown_domains xp_choose_domains(const struct xp_profile *profile, size_t most);
void xp_write_domain_table(const struct xp_profile *profile, const struct xp_shown_domains *shown, FILE *out);

#endif
