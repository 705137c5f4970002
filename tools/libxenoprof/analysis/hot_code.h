/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The annotated code of a profile's hottest functions. Which those are is known only afterwards, so it loads apart. */
#ifndef XP_ANALYSIS_HOT_CODE_H
#define XP_ANALYSIS_HOT_CODE_H

#include "analysis/annotation.h"
#include "analysis/slices.h"

/* Of each event. */
#define XP_HOT_FUNCTIONS 30

/* One that is all zero is empty. */
struct xp_hot_code {
	struct xp_profile profile; /* by domain and instruction */
	struct xp_annotation annotation;
	struct xp_slices slices;
	struct xp_filter filter;
	struct xp_query query;
};

/*
 * Choose the functions from a profile that has the key symbol, and make the query that is to load them. The filter and
 * the annotation's sources must be ready. False if no function has a name.
 */
bool xp_hot_code_prepare(struct xp_hot_code *code, const struct xp_profile *whole, const struct xp_query *query);
void xp_hot_code_free(struct xp_hot_code *code);

#endif
