/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who held the CPUs that a vCPU could have used while it waited, in one trace. Times are in ns from its start. */
#ifndef XP_ANALYSIS_WAITS_HOLDERS_H
#define XP_ANALYSIS_WAITS_HOLDERS_H

#include "analysis/usage/usage.h"
#include "host/cpu_list.h"
#include "recording/vcpu_events.h"

/* A time for which a vCPU ran, or waited. */
struct xp_held {
	uint64_t since, until;
	uint32_t vcpu; /* an index in the holders' vCPUs */
	uint32_t cpu;  /* the stream's: where it ran; or where it ran after that wait, or XP_NONE */
};

/* A time for which a vCPU ran on some CPU. */
struct xp_cpu_run {
	uint64_t since, until;
	uint64_t busy_before; /* the sum of the earlier ones there */
	uint32_t vcpu;
};

/* The runs on one CPU, in their order. */
struct xp_cpu_runs {
	XP_VECTOR(struct xp_cpu_run) runs;
};

/* A vCPU of this trace. */
struct xp_holder {
	uint32_t in_usage; /* its index there */
	struct xp_cpu_list seen_on;
};

/* It must be all zero at first. Lists of CPUs have the stream's indexes. */
struct xp_holders {
	XP_VECTOR(struct xp_cpu_runs) cpus;
	XP_VECTOR(struct xp_held) waits;
	struct xp_interner cpu_numbers;		   /* the host's, which it numbers as the stream does */
	struct xp_cpu_list all;			   /* of the trace */
	XP_VECTOR(struct xp_holder) vcpus;	   /* for the owner to add */
	XP_VECTOR(struct xp_cpu_list) by_affinity; /* by the number of its text */
	bool has_guessed_cpus;			   /* for some vCPU that was displaced */
};

/* False if out of memory. Close it even then. */
bool xp_holders_open(struct xp_holders *holders, const struct xp_event_stream *stream);
void xp_holders_add_run(struct xp_holders *holders, struct xp_held run);
void xp_holders_add_wait(struct xp_holders *holders, struct xp_held wait);
/* After the last: add the displacements to the usage. start is that of the trace, by the clock of the accounts. */
void xp_holders_blame(struct xp_holders *holders, struct xp_usage *usage, const struct xp_host_accounts *accounts,
		      uint64_t start);
void xp_holders_close(struct xp_holders *holders);

#endif
