/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples with their tasks and functions, in the layout of "perf script". */
#ifndef XP_OUTPUT_NAMED_SCRIPT_H
#define XP_OUTPUT_NAMED_SCRIPT_H

#include "analysis/timeline.h"

/* Have a query load what the layout needs, and fill the timeline. */
void xp_named_script_prepare(struct xp_query *query, struct xp_timeline *timeline);
/* It sorts the timeline. */
void xp_named_script_write(const struct xp_profile *profile, struct xp_timeline *timeline, FILE *out);

#endif
