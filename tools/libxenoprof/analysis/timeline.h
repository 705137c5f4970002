/* SPDX-License-Identifier: GPL-2.0-or-later */
/* When the samples of a profile fell, for the formats that show time. Hooks of the query fill it. */
#ifndef XP_ANALYSIS_TIMELINE_H
#define XP_ANALYSIS_TIMELINE_H

#include "analysis/query.h"

#define XP_TIMELINE_SLICES 200

/* The key of a row's samples in one slice of time. */
struct xp_row_slice {
	uint32_t slice;
	uint32_t row; /* its id */
};

/* The key of a domain's samples on one CPU in one slice of time. */
struct xp_cpu_slice {
	uint32_t slice;
	uint16_t cpu, domain; /* XENOPROF_DOMID_IDLE for idle time */
};

/* One sample, and its row. */
struct xp_timed_sample {
	uint64_t time;
	uint32_t row; /* its id; XP_NONE for an idle sample */
	uint16_t cpu, vcpu;
};

/* It holds either counts by slice or every sample, as its hooks were chosen. One that is all zero is empty. */
struct xp_timeline {
	uint64_t start, slice_ns;      /* slice_ns is 0 if the input has no times */
	struct xp_interner rows, cpus; /* the values are their samples */
	XP_VECTOR(struct xp_timed_sample) samples;
};

struct xp_query_hooks xp_timeline_by_slice(struct xp_timeline *timeline);
struct xp_query_hooks xp_timeline_by_sample(struct xp_timeline *timeline);
/* After the load: sort the samples by CPU and time. */
void xp_timeline_finish(struct xp_timeline *timeline);
void xp_timeline_free(struct xp_timeline *timeline);

#endif
