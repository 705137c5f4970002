/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a query's inputs to recordings that are open for reading. */
#ifndef XP_ANALYSIS_INPUT_H
#define XP_ANALYSIS_INPUT_H

#include "analysis/query.h"

/* What a query reads, with one recording open at a time. */
struct xp_input {
	struct xp_selection selection;
	struct xp_domain_filter domains;
	struct xp_overrides overrides;
	const char *root; /* of the archive that those are for, or NULL */
	uint64_t origin;  /* the time in the run at which it starts */

	/* Of the recording that is open. */
	const struct xp_part *part;
	struct xp_reader *reader;
	struct xp_host host;
	struct xp_resolver *resolver;
	struct xp_placing placing;
};

/* The input must be all zero. Close it after a failure too. */
bool xp_input_open(struct xp_input *input, const struct xp_query *query, struct xp_error *error);
/* Close the recording that is open, and open the next that is wanted and can be read. reader is NULL after the last. */
bool xp_input_next(struct xp_input *input, const struct xp_query *query, struct xp_error *error);
/* For a caller that opens each part itself: have the overrides suit it. */
bool xp_input_enter(struct xp_input *input, const struct xp_query *query, const struct xp_part *part,
		    struct xp_error *error);
void xp_input_close_recording(struct xp_input *input);
void xp_input_close(struct xp_input *input);

#endif
