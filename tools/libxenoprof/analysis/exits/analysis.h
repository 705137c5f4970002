/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The exits, hypercalls and run states of the inputs, added up. It is what output/exits.c reads. */
#ifndef XP_ANALYSIS_EXITS_ANALYSIS_H
#define XP_ANALYSIS_EXITS_ANALYSIS_H

#include "analysis/exits/tally.h"
#include "analysis/trace/pass.h"

/* All that is known of the traces. It is all zero at first. */
struct xp_exit_analysis {
	struct xp_exit_tally tally;
	struct xp_domain_names names;
	struct xp_provenance provenance;
	const struct xp_arch *arch;
	bool has_vendor; /* a file has told it */
	bool is_amd;	 /* whose exit reasons they are */
	bool is_kvm;	 /* and whose hypercalls */
	uint64_t hz;	 /* of the first trace's clock */
};

/* As users and JSON write them. */
extern const char *const xp_exit_key_names[XP_NR_EXIT_KEYS];

/* Of the options it uses the keys, the vendor and the clock. Free it after a failure too. */
bool xp_analyse_exits(struct xp_exit_analysis *analysis, const struct xp_query *query,
		      const struct xp_exits_options *options, struct xp_error *error);
void xp_exit_analysis_free(struct xp_exit_analysis *analysis);

#endif
