/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files behind kvm.h share. */
#ifndef XP_SOURCE_KVM_PRIVATE_H
#define XP_SOURCE_KVM_PRIVATE_H

#include "capture/accounts/accounts.h"
#include "source/kvm/kvm.h"
#include "source/kvm/probe.h"
#include "source/kvm/times.h"
#include "source/kvm/tracer.h"
#include "source/perf/records.h"

/* The probe's part in one CPU's samples. */
struct xp_probed_cpu {
	struct xp_perf_ring ring;
	XP_VECTOR(int) links; /* of the probe to the sampler's events */
	uint64_t lost, lost_earlier;
};

/* The machines, and all that samples, reads and traces them. */
struct xp_kvm {
	struct xp_sink *sink;
	struct xp_sampler *sampler;
	bool sees_all; /* and not only the machines of a command, or of the processes that are followed */
	struct xp_machines machines;
	int arrivals;
	uint64_t rescanned_at;
	struct xp_domain_list list;
	struct xp_accounts *accounts;
	struct xp_host_times host_times;
	struct xp_tracer *tracer; /* or NULL */
	size_t spare_pages;	  /* of the rings' budget */

	bool has_tried_probe;
	struct xp_probe *probe; /* or NULL */
	struct xp_buffer items; /* its last list */
	XP_VECTOR(struct xp_probed_cpu) cpus;
	struct xp_buffer backlog; /* samples whose stacks wait for their guest's tables */
};

/* census.c */

extern const struct xp_domain_ops xp_kvm_domain_ops;
/* Add the machines of all processes. */
void xp_find_machines(struct xp_kvm *kvm);
/* Load the probe, once there has been a machine. */
void xp_probe_if_needed(struct xp_kvm *kvm);
/* Look again at the machines that are due for it, or at all, and bring the domain list and the probe up to date. */
void xp_take_census(struct xp_kvm *kvm, bool looks_at_all);
/* For a sample, with its record or NULL. It adds what is new. The machine is NULL if it cannot be told. */
struct xp_vcpu_place xp_place_sample(struct xp_kvm *kvm, const struct xp_perf_sample *sample,
				     const struct xp_kvm_record *record);

/* orders.c */

/* Whether that machine's memory is to be read. */
bool xp_wants_memory(const struct xp_kvm *kvm, const struct xp_machine *machine);
/* A page table by which its kernel can be read; or 0, if that has to wait. */
uint64_t xp_choose_root(const struct xp_machine *machine);
/* After a look at a machine whose memory is to be read. */
void xp_prepare_memory(const struct xp_kvm *kvm, struct xp_machine *machine);
/* Tell the probe what to do at its samples, if that has changed. */
void xp_update_orders(const struct xp_kvm *kvm, struct xp_machine *machine);
struct xp_introspector *xp_kvm_open_introspector(struct xp_kvm *kvm, struct xp_error *error);

/* samples.c */

/* The sampler's hook for a sample that has not gone through the probe. */
bool xp_take_bare_sample(void *context, const struct xp_perf_sample *sample, uint16_t cpu, uint8_t event);
/* Have the probe take the guests' samples from the sampler's events on that CPU, if both are there. */
void xp_probe_cpu(struct xp_kvm *kvm, unsigned int cpu);
void xp_drain_probe(struct xp_kvm *kvm);
/* Emit the samples whose tables have come, or all. */
void xp_take_kvm_backlog(struct xp_kvm *kvm, bool all);
void xp_unprobe_cpus(struct xp_kvm *kvm);

#endif
