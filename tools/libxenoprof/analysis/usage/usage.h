/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Usage: how each vCPU and each domain spent a run, and who kept it from a CPU. A report has it from the recording's
 * accounts, and "xenoprof waits" from a trace. Times are in ns.
 */
#ifndef XP_ANALYSIS_USAGE_USAGE_H
#define XP_ANALYSIS_USAGE_USAGE_H

#include "analysis/domain_names.h"

/* What a vCPU can be doing. */
enum xp_state { XP_STATE_RUNNING, XP_STATE_RUNNABLE, XP_STATE_CAPPED, XP_STATE_PAUSED, XP_STATE_BLOCKED, XP_NR_STATES };

/* As a timeline shows them. */
extern const char *const xp_state_names[XP_NR_STATES];

/* A vCPU's time. */
struct xp_vcpu_usage {
	uint16_t domain, id;
	uint64_t times[XP_NR_STATES];
	uint64_t displaced;    /* of its runnable time: while another vCPU had its place */
	uint64_t brief_pauses; /* of its paused time: what a tool takes to read it */
	unsigned int flags;    /* enum xp_times_flag */
	bool lacks_waits;      /* for some of the run, only its running time is known */
	uint32_t cpus;	       /* among the strings: those that it was last pinned to; or 0 */
	uint32_t cap;	       /* its domain's, when that last had one */
};

/* The time for which the vCPUs of one domain waited while another had their place. */
struct xp_displacement {
	uint16_t domain, by;
	uint64_t ns;
};

/* A domain, with the sums of its vCPUs' times. */
struct xp_domain_usage {
	uint16_t id;
	uint32_t name;
	bool is_chosen;
	uint16_t target; /* if it is a stub domain; or 0 */

	/* Its settings, as they were last. */
	bool has_settings;
	uint32_t weight, cap, pool;
	uint32_t scheduler, pinning; /* among the strings; the second is 0 unless a vCPU is pinned */

	/* These are filled in at the end. */
	const struct xp_vcpu_usage *vcpus;
	size_t nr_vcpus;
	uint64_t times[XP_NR_STATES];
	const struct xp_displacement *longest; /* or NULL */
	bool has_waits, is_estimated;
};

/* Xen, as the last recording has it. Texts are among the strings. */
struct xp_xen_settings {
	uint32_t version, scheduler, command_line;
	uint64_t nr_cpus;
};

/* One that is all zero is empty. */
struct xp_usage {
	uint64_t duration;
	struct xp_strings strings;
	bool is_kvm;
	struct xp_xen_settings xen;
	XP_VECTOR(struct xp_vcpu_usage) vcpus;		 /* in the end, by domain and id */
	XP_VECTOR(struct xp_domain_usage) domains;	 /* in the end, by id */
	XP_VECTOR(struct xp_displacement) displacements; /* in the end, by domain and with the longest first */
	struct xp_interner vcpu_ids, domain_ids, pairs;	 /* number those three until then */
	size_t nr_settled_domains;			 /* so many were there at the last xp_usage_add_settings() */
};

/* Find or add one. Its index holds until the end; XP_NONE if out of memory. */
uint32_t xp_usage_vcpu(struct xp_usage *usage, uint16_t domain, uint16_t id);
void xp_usage_displace(struct xp_usage *usage, uint16_t domain, uint16_t by, uint64_t ns);
/* Note what held the vCPU back at that time: a cap, or pinning. */
void xp_usage_note_limits(struct xp_usage *usage, struct xp_vcpu_usage *vcpu, const struct xp_host_accounts *accounts,
			  uint64_t time);
/* After the times of a recording: note which domains are chosen, and all settings as they were at that time. */
void xp_usage_add_settings(struct xp_usage *usage, const struct xp_host *host, const struct xp_domain_filter *filter,
			   uint64_t time);
/* Then: take a domain out of those that are chosen. */
void xp_usage_leave_out(struct xp_usage *usage, uint16_t id);
/* The last step. */
void xp_usage_finish(struct xp_usage *usage, const struct xp_domain_names *names);
void xp_usage_free(struct xp_usage *usage);

/* It needs the last step. NULL if there is none. */
const struct xp_domain_usage *xp_usage_domain(const struct xp_usage *usage, uint32_t id);

/* accounts.c: add what a recording's accounts say of that range of its time. */
void xp_usage_add_accounts(struct xp_usage *usage, const struct xp_host *host, struct xp_chunk_filter range);
/* The time in each state, of what the range has of a span. They add up to no more than that. */
void xp_split_span(const struct xp_vcpu_times *span, struct xp_chunk_filter range, uint64_t times[XP_NR_STATES]);

/* The time for which it wanted a CPU, and had none. */
static inline uint64_t xp_steal(const uint64_t times[XP_NR_STATES])
{
	return xp_saturating_sum(times[XP_STATE_RUNNABLE], times[XP_STATE_CAPPED]);
}

/* As a number of CPUs, over the whole run. */
static inline double xp_usage_cpus(const struct xp_usage *usage, uint64_t ns)
{
	return xp_percent(ns, usage->duration) / 100;
}

static inline const char *xp_usage_string(const struct xp_usage *usage, uint32_t number)
{
	return xp_string(&usage->strings, number);
}

#endif
