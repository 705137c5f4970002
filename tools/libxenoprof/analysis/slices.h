/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run in equal slices of time, with the samples and the run states of each. Hooks of the query fill it. */
#ifndef XP_ANALYSIS_SLICES_H
#define XP_ANALYSIS_SLICES_H

#include "analysis/query.h"

/* The domain of a CPU's samples that the query's filters leave out. */
#define XP_LEFT_OUT UINT16_MAX

/* The key of a row's samples in one slice. */
struct xp_row_slice {
	uint32_t row; /* its id */
	uint16_t slice, is_late;
};

/* The key of a domain's samples on one CPU in one slice. */
struct xp_cpu_slice {
	uint16_t event, cpu, slice;
	uint16_t domain; /* or XENOPROF_DOMID_IDLE, or XP_LEFT_OUT */
};

/* How a vCPU spent each slice. */
struct xp_vcpu_slices {
	uint16_t domain, vcpu;
	bool is_estimated, lacks_waits;
	uint64_t (*ns)[XP_NR_STATES]; /* by slice */
};

/* The vCPUs, as one kind of evidence has them. */
struct xp_state_slices {
	struct xp_interner ids; /* numbers the items */
	XP_VECTOR(struct xp_vcpu_slices) items;
};

/* Slices begin at round times from the start of the run, so that --time can name them. All zero is empty. */
struct xp_slices {
	uint64_t origin;      /* the time in the run at which that starts; the next three count from it */
	uint64_t start;	      /* of the first slice */
	uint64_t from, until; /* what the query has of the slices */
	bool ends_run;	      /* no later sample was left out */
	uint64_t slice_ns;
	XP_VECTOR(uint64_t) recorded;  /* for each slice, the ns that a recording covers; empty if there are no times */
	struct xp_interner rows, cpus; /* the values are their samples */
	struct xp_state_slices traced, accounted;
};

void xp_slices_attach(struct xp_slices *slices, struct xp_query_hooks *hooks);
void xp_slices_free(struct xp_slices *slices);

/* A trace knows each moment, and the accounts only each second. */
static inline const struct xp_state_slices *xp_best_states(const struct xp_slices *slices)
{
	return slices->traced.items.count ? &slices->traced : &slices->accounted;
}

#endif
