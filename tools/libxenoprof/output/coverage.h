/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The end of a table: how many of each domain's samples have a function's name, and what would name the rest. */
#ifndef XP_OUTPUT_COVERAGE_H
#define XP_OUTPUT_COVERAGE_H

#include "output/domain_table.h"

/* For each of those domains, with the causes. */
void xp_write_coverage(const struct xp_profile *profile, const struct xp_shown_domains *domains, FILE *out);
/* One line, for a terminal. */
void xp_write_short_coverage(const struct xp_profile *profile, FILE *out);

#endif
