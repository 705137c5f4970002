/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A user's choice of functions, processes and modes. It chooses the rows, and leaves a profile's totals as they are. */
#ifndef XP_ANALYSIS_FILTER_H
#define XP_ANALYSIS_FILTER_H

#include "analysis/name_filter.h"
#include "analysis/profile.h"

/* One that is all zero accepts everything. It is for one pool of strings. */
struct xp_filter {
	struct xp_name_filter symbols, processes;
	struct xp_interner pids;
	unsigned int modes; /* a bit for each; 0 for all */
	bool defers_code;   /* symbols and modes choose no samples, but the functions of a call graph that is to come */
};

/* From the options' symbols, processes, pids and modes. Free it after a failure too. */
bool xp_filter_parse(struct xp_filter *filter, const struct xp_report_options *options, struct xp_error *error);
/* The keys that a sample must be named by, for those below. 0 if it accepts all samples, as NULL does. */
unsigned int xp_filter_keys(const struct xp_filter *filter);
/*
 * A sample passes if its task and mode do, and its function or any other on its stack. So a function keeps its callees'
 * samples too.
 */
bool xp_filter_accepts_context(struct xp_filter *filter, const struct xp_profile *profile,
			       const struct xp_row_key *key);
bool xp_filter_accepts_symbol(struct xp_filter *filter, const struct xp_profile *profile, uint32_t symbol);
bool xp_filter_accepts_stack(struct xp_filter *filter, const struct xp_profile *profile, uint32_t number);
bool xp_filter_accepts_frame(struct xp_filter *filter, const struct xp_profile *profile, const struct xp_frame *frame);
void xp_filter_free(struct xp_filter *filter);

#endif
