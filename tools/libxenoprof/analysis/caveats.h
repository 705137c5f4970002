/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notices of what a profile's figures leave out, and of why it may be empty. */
#ifndef XP_ANALYSIS_CAVEATS_H
#define XP_ANALYSIS_CAVEATS_H

#include "analysis/cuts.h"
#include "analysis/query.h"

/* Counts of the samples that were read, for those notices. */
struct xp_tally {
	uint64_t in_time; /* in the query's range of time */
	uint64_t in_rows; /* that the filters have kept; the rest are among those */
	uint64_t with_callers, in_xen, lack_hypercall;
	uint64_t unjoined, guessed, approximate; /* by the flags of their stacks */
	struct xp_cuts cuts;
};

/* Pass on the recorder's own notices, and add what the recording shows. */
void xp_check_recording(const struct xp_notifier *notifier, const struct xp_host *host,
			const struct xp_reader_summary *summary, const char *path);
/* For a finished profile. */
void xp_check_profile(const struct xp_profile *profile, const struct xp_query *query, const struct xp_tally *tally);

#endif
