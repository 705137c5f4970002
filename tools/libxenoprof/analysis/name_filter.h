/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A user's choice of functions or of processes, by their names. */
#ifndef XP_ANALYSIS_NAME_FILTER_H
#define XP_ANALYSIS_NAME_FILTER_H

#include "analysis/strings.h"

/* One that is all zero accepts every name. It remembers its answers, so it is for one pool of strings. */
struct xp_name_filter {
	struct xp_patterns patterns;
	XP_VECTOR(uint8_t) verdicts; /* by a string's number */
};

/* One function, by the name that a report shows. That may lack its parameters, or be mangled. */
void xp_name_filter_add_function(struct xp_name_filter *filter, const char *name);
/* Such names, or patterns, between commas. False if the list has none. */
bool xp_name_filter_add_list(struct xp_name_filter *filter, const char *list);
bool xp_name_filter_accepts(struct xp_name_filter *filter, const struct xp_strings *strings, uint32_t name);
void xp_name_filter_free(struct xp_name_filter *filter);

static inline bool xp_name_filter_is_all(const struct xp_name_filter *filter)
{
	return xp_patterns_are_empty(&filter->patterns);
}

#endif
