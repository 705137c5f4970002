/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every sample of a profile with its time, and every stretch of a run state. Hooks of the query fill it. */
#ifndef XP_ANALYSIS_TIMELINE_H
#define XP_ANALYSIS_TIMELINE_H

#include "analysis/query.h"

/* A busy sample of the first event, and its row. */
struct xp_timed_sample {
	uint64_t time;
	uint32_t row; /* its id */
	uint16_t cpu, vcpu;
};

/* Times are in the run. One that is all zero is empty. */
struct xp_timeline {
	uint64_t origin;		     /* when the run starts */
	struct xp_interval span;	     /* what the query has of it */
	XP_VECTOR(struct xp_interval) parts; /* and of each recording */
	XP_VECTOR(struct xp_timed_sample) samples;
	XP_VECTOR(struct xp_state_time) stretches; /* only from a trace; their ns are not kept up */
	uint64_t sample_ns;			   /* for how long a viewer is to show each sample */
};

void xp_timeline_attach(struct xp_timeline *timeline, struct xp_query_hooks *hooks);
/* After the load: sort the samples by CPU and time and the stretches by vCPU and time, and fill in sample_ns. */
void xp_timeline_finish(struct xp_timeline *timeline, const struct xp_profile *profile);
void xp_timeline_free(struct xp_timeline *timeline);

static inline uint64_t xp_timeline_elapsed(const struct xp_timeline *timeline, uint64_t time)
{
	return xp_rebase(time, timeline->origin, 0);
}

#endif
