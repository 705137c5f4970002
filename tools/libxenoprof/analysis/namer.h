/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The namer turns the sites of one recording into the parts of rows, with the resolver's frames as names. */
#ifndef XP_ANALYSIS_NAMER_H
#define XP_ANALYSIS_NAMER_H

#include "analysis/hypercall_frames.h"
#include "analysis/region_cache.h"

/* What is wanted of an address: a location for a stack, or a row's code. A sample's mode is added to the last. */
enum xp_name_role { XP_AS_CALLER, XP_AS_PC, XP_AS_CODE, XP_NR_ROLES = XP_AS_CODE + XENOPROF_MODE_IDLE };

/* It is all zero at first. While it is open, other threads may read the first group, and look in the caches. */
struct xp_namer {
	const struct xp_query *query;
	const struct xp_host *host;
	struct xp_resolver *resolver;
	bool needs_leaves;
	uint32_t gap; /* that location, if the query has stacks */

	pthread_rwlock_t lock;
	struct xp_name_cache caches[XP_NR_ROLES];

	struct xp_profile *profile;
	uint64_t nr_recordings;
	struct xp_frame_names names;
	struct xp_region_cache *regions;
	struct xp_recent_name *recent; /* those that the caches cannot have */
	struct xp_hypercall_finder hypercalls;
};

/* For one recording. False if out of memory. Close it then too. */
bool xp_namer_open(struct xp_namer *namer, struct xp_profile *profile, const struct xp_query *query,
		   const struct xp_host *host, struct xp_resolver *resolver);
void xp_namer_close(struct xp_namer *namer);

/* These narrow the span to the time for which their answers hold. The first fills in the keys of the task. */
void xp_name_task(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_row_key *key,
		  struct xp_span *span);
/* Only with may_call_hook does the query's hook see it. */
struct xp_name xp_name_code(struct xp_namer *namer, const struct xp_site *site, uint64_t time, bool may_call_hook,
			    struct xp_span *span);
uint32_t xp_name_location(struct xp_namer *namer, const struct xp_site *site, unsigned int index, uint64_t time,
			  struct xp_span *span);
/* The value of XP_KEY_HYPERCALL; 0 if it is not known. */
uint32_t xp_name_hypercall(struct xp_namer *namer, const struct xp_site *site, uint64_t time);

#endif
