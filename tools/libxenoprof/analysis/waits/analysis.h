/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The run states and waits of the inputs' vCPUs, added up. It is what output/waits.c reads. Times are in ns. */
#ifndef XP_ANALYSIS_WAITS_ANALYSIS_H
#define XP_ANALYSIS_WAITS_ANALYSIS_H

#include "analysis/trace/histogram.h"
#include "analysis/trace/pass.h"
#include "analysis/usage/findings.h"

/* A vCPU's waits for a CPU. */
struct xp_vcpu_waits {
	uint64_t count, p50, p99, max;
	struct xp_histogram histogram;
};

/* All that is known of the traces. It is all zero at first. */
struct xp_wait_analysis {
	struct xp_usage usage;
	XP_VECTOR(struct xp_vcpu_waits) waits; /* as usage.vcpu_ids numbers the vCPUs */
	struct xp_findings findings;
	struct xp_domain_names names;
	struct xp_provenance provenance;
	uint64_t gaps, lost_records;
	bool mixes_caps; /* some time that is given as paused may have been capped */
};

/* cpu_hz is 0 unless the user has given it. Free it after a failure too. */
bool xp_analyse_waits(struct xp_wait_analysis *analysis, const struct xp_query *query, uint64_t cpu_hz,
		      struct xp_error *error);
const struct xp_vcpu_waits *xp_waits_of(const struct xp_wait_analysis *analysis, const struct xp_vcpu_usage *vcpu);
void xp_wait_analysis_free(struct xp_wait_analysis *analysis);

#endif
