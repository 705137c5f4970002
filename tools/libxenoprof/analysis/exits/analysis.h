/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The exits, hypercalls and run states of one input, added up. It is what output/exits.c reads. */
#ifndef XP_ANALYSIS_EXITS_ANALYSIS_H
#define XP_ANALYSIS_EXITS_ANALYSIS_H

#include "analysis/exits/tally.h"
#include "recording/trace_file.h"

/* All that is known of one trace. It is all zero at first. */
struct xp_exit_analysis {
	struct xp_host host; /* empty for a file of xentrace's */
	struct xp_exit_tally tally;
	bool is_amd; /* whose exit reasons they are */
	uint64_t hz; /* of the trace's clock */

	struct xp_trace_file file;
	struct xp_overrides overrides;
};

/* As users and JSON write them. */
extern const char *const xp_exit_key_names[XP_NR_EXIT_KEYS];

/* Free it after a failure too. */
bool xp_analyse_exits(struct xp_exit_analysis *analysis, const struct xp_exits_options *options,
		      const struct xp_notifier *notifier, struct xp_error *error);
/* Rounded, and no more than a JSON integer holds. */
uint64_t xp_cycles_to_ns(const struct xp_exit_analysis *analysis, uint64_t cycles);
void xp_exit_analysis_free(struct xp_exit_analysis *analysis);

#endif
