/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A run in equal slices of time, with the samples and the run states of each. Hooks of the query fill it. */
#ifndef XP_ANALYSIS_SLICES_H
#define XP_ANALYSIS_SLICES_H

#include "analysis/query.h"

/* The domain of a CPU's samples that the query's filters leave out. */
#define XP_LEFT_OUT UINT16_MAX

/* The samples of one slice. Once the slices are finished, each list is sorted and added up. */
struct xp_slice_samples {
	struct xp_key_counts rows, late_rows; /* by id */
	XP_VECTOR(struct xp_key_counts) cpus; /* for each event, by xp_cpu_key() */
};

/* The owner is a domain, or XENOPROF_DOMID_IDLE, or XP_LEFT_OUT. */
#define XP_OWNER_BITS 16

static inline uint32_t xp_cpu_key(uint16_t cpu, uint16_t owner)
{
	return (uint32_t)cpu << XP_OWNER_BITS | owner;
}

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
	XP_VECTOR(uint64_t) recorded; /* for each slice, the ns that a recording covers; empty if there are no times */
	XP_VECTOR(struct xp_slice_samples) samples; /* likewise */
	bool skips_cpus;			    /* its owner needs only the rows */
	struct xp_state_slices traced, accounted;
};

void xp_slices_attach(struct xp_slices *slices, struct xp_query_hooks *hooks);
/* After the last sample. */
void xp_slices_finish(struct xp_slices *slices);
void xp_slices_free(struct xp_slices *slices);

/* A trace knows each moment, and the accounts only each second. */
static inline const struct xp_state_slices *xp_best_states(const struct xp_slices *slices)
{
	return slices->traced.items.count ? &slices->traced : &slices->accounted;
}

#endif
