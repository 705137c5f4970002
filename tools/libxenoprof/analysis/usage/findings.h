/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings: the few things that keep a guest from running, or make it dear, each with the figure that shows it. */
#ifndef XP_ANALYSIS_USAGE_FINDINGS_H
#define XP_ANALYSIS_USAGE_FINDINGS_H

#include "analysis/usage/usage.h"

#define XP_MAX_FINDINGS 5

/* What has been found of a domain. */
enum xp_finding_kind {
	XP_FINDING_WAITED,
	XP_FINDING_CAPPED,
	XP_FINDING_PAUSED,
	XP_FINDING_STOPPED, /* paused or capped: the input cannot tell which */
	XP_FINDING_BACKENDS,
};

/* One finding. It points into the usage. */
struct xp_finding {
	enum xp_finding_kind kind;
	const struct xp_domain_usage *domain;
	const struct xp_vcpu_usage *vcpu; /* that had the worst of it; NULL for back ends */
	double cpus;			  /* the figure: that vCPU's part of the run, or the back ends' CPUs */

	/* If it waited. */
	const struct xp_domain_usage *by; /* behind whom for longest; NULL if its CPUs were free */
	double by_percent;		  /* of the domain's waiting */
	bool is_crowded;		  /* that one was only one of many */
	double cpus_in_turn;		  /* how long that one waited behind it, if that is a finding too; or 0 */

	enum xp_backend backend; /* the dearest kind */
};

/* The weightiest first. All zero is none. */
struct xp_findings {
	size_t count;
	struct xp_finding items[XP_MAX_FINDINGS];
};

/* For the chosen domains of a finished usage. */
void xp_find_delays(struct xp_findings *findings, const struct xp_usage *usage);
/* So many CPUs of each kind of back end have worked for that domain. */
void xp_find_dear_backends(struct xp_findings *findings, const struct xp_domain_usage *domain,
			   const double cpus[XP_NR_BACKENDS]);

#endif
