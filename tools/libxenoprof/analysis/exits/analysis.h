/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The exits, hypercalls and run states of one input, added up. It is what output/exits.c reads. */
#ifndef XP_ANALYSIS_EXITS_ANALYSIS_H
#define XP_ANALYSIS_EXITS_ANALYSIS_H

#include "analysis/exits/input.h"

/* It is all zero at first. */
struct xp_exit_analysis {
	struct xp_trace_input input;
	struct xp_exit_tally tally;
	bool is_amd;
	uint64_t hz; /* of the trace's clock */

	struct xp_overrides overrides;
	struct xp_merge merge;
};

extern const char *const xp_exit_key_names[XP_NR_EXIT_KEYS];

/* Free it after a failure too. */
bool xp_analyse_exits(struct xp_exit_analysis *analysis, const struct xp_exits_options *options,
		      const struct xp_notifier *notifier, struct xp_error *error);
uint64_t xp_cycles_to_ns(const struct xp_exit_analysis *analysis, uint64_t cycles);
void xp_exit_analysis_free(struct xp_exit_analysis *analysis);

#endif
