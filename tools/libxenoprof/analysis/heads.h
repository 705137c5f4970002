/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sites of one task, mode and event have in common: the context of their rows, and whose samples they are. */
#ifndef XP_ANALYSIS_HEADS_H
#define XP_ANALYSIS_HEADS_H

#include "analysis/caveats.h"
#include "analysis/sites.h"
#include "analysis/summary.h"

/* A head that has been named. One that is all zero holds at no time. */
struct xp_named_head {
	bool is_named;
	bool is_accepted;    /* by the filter of tasks and modes */
	struct xp_span span; /* the times at which the names hold */

	/* Indexes into the profile's events and domains. */
	uint32_t event;
	uint32_t domain; /* XP_NONE if it is idle, or its domain is not chosen */
	uint32_t own;	 /* if it is of a recorder's domain that may serve guests, chosen or not; or XP_NONE */
	uint32_t served; /* likewise, the guest that it is for */
	enum xp_backend backend;

	/* If it has a domain. */
	struct xp_row_key key; /* with the CPU, vCPU and hypercall that it had last */
	uint32_t context;      /* of that key; XP_NONE until it is asked for */
	uint32_t code;	       /* where no PC needs a name */
};

/* What a recording's samples are counted into, beside the rows of the namer's profile. */
struct xp_counting {
	struct xp_input *input;
	struct xp_namer *namer;
	struct xp_summary *summary;
	struct xp_tally *tally;
};

void xp_name_head(struct xp_named_head *head, const struct xp_counting *counting, const struct xp_site *site,
		  uint64_t time);
/* Each value is 0 unless the query has that key. XP_NONE if out of memory. */
uint32_t xp_head_context(struct xp_named_head *head, struct xp_rows *rows, uint32_t cpu, uint32_t vcpu,
			 uint32_t hypercall);
/* Add samples to their event and their domain, whether or not they get a row. */
void xp_count_in_head(const struct xp_named_head *head, const struct xp_counting *counting, unsigned int mode,
		      struct xp_leaf_status leaf, uint64_t samples);

#endif
