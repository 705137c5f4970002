/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The error for a function that a profile lacks, with some names that the user may have meant. */
#ifndef XP_ANALYSIS_SIMILAR_NAMES_H
#define XP_ANALYSIS_SIMILAR_NAMES_H

#include "analysis/strings.h"

#define XP_MAX_SIMILAR_NAMES 3

/* Set the first two fields, and leave the rest zero. */
struct xp_similar_names {
	const char *wanted;
	const struct xp_strings *strings;
	unsigned int count;
	uint32_t names[XP_MAX_SIMILAR_NAMES];
};

/* It keeps the first few that have the wanted text in them. */
void xp_similar_names_offer(struct xp_similar_names *similar, uint32_t name);
/* The rest is what no function of that name does, such as "has samples". Always false. */
bool xp_fail_no_function(const struct xp_similar_names *similar, const char *rest, struct xp_error *error);

#endif
