/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The namer turns a site of one recording into the key of its row, with the resolver's frames as names. */
#ifndef XP_ANALYSIS_NAMER_H
#define XP_ANALYSIS_NAMER_H

#include "analysis/query.h"

#define XP_CALLER_CACHE_BITS 12

/* All that the name of a return address depends on, but for the time. It has no padding. */
struct xp_caller_key {
	uint64_t address, page_table;
	uint32_t pid;
	uint16_t domain;
	uint8_t layer, flags;
};

/* A return address that was named lately. */
struct xp_cached_caller {
	struct xp_caller_key key;
	struct xp_span span;
	uint32_t frames; /* among the namer's lists */
};

/* It is all zero at first. */
struct xp_namer {
	struct xp_profile *profile;
	const struct xp_query *query;
	const struct xp_host *host;
	struct xp_resolver *resolver;
	uint64_t nr_recordings;
	struct xp_frame_names names;
	struct xp_interner frame_lists; /* each is the frames of one address */
	struct xp_cached_caller callers[1 << XP_CALLER_CACHE_BITS];
};

/* What else the naming of a site has shown. Each is 0 if the query has no key that needs it. */
struct xp_leaf_status {
	bool has_symbol; /* the PC is in a known function */
	uint8_t unnamed; /* or why not: an enum xp_unnamed */
	bool lacks_hypercall;
	bool is_filtered_out;
};

/* Forget any other recording, and name the sites of this one. */
void xp_namer_begin(struct xp_namer *namer, struct xp_profile *profile, const struct xp_query *query,
		    const struct xp_host *host, struct xp_resolver *resolver);
/* Fill in the query's keys, but for the event, CPU, vCPU and served, and narrow the span to the time for which they
 * hold. */
struct xp_leaf_status xp_name_site(struct xp_namer *namer, const struct xp_site *site, uint64_t time,
				   struct xp_row_key *row, struct xp_span *span);
void xp_namer_free(struct xp_namer *namer);

#endif
