/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The poller: samples guests on an unpatched Xen, by asking it where their vCPUs are. */
#ifndef XP_SOURCE_POLL_POLLER_H
#define XP_SOURCE_POLL_POLLER_H

#include "capture/domains.h"
#include "capture/introspection/space.h"
#include "capture/xenctrl.h"
#include "source/poll/waits.h"

/* What is remembered of a vCPU from one tick to the next. */
struct xp_polled_vcpu {
	uint64_t cpu_time;
	int64_t credit; /* time that it has run, less the time that its samples stand for */
	int awake_ticks;
	uint64_t per_cpu_base, page_table; /* when it was last read */
	struct xp_polled_waits waits;
};

/* What is remembered of a domain. */
struct xp_polled_domain {
	unsigned int width; /* as for xp_read_vcpu() */
	uint64_t syscall_entry;
	XP_VECTOR(uint64_t) per_cpu_bases; /* by vCPU, from its memory; empty where the registers have them */
	bool is_paused;
	uint64_t pause_checked_at;
	XP_VECTOR(struct xp_polled_vcpu) vcpus;
};

/* A vCPU that is to be sampled in this tick. */
struct xp_due_vcpu {
	struct xp_listed_domain *domain;
	xc_vcpuinfo_t info;
};

/* The connection to Xen, and the guests. */
struct xp_poller {
	struct xp_xenctrl xc;
	struct xp_domain_list list;
	XP_VECTOR(struct xp_polled_domain) domains; /* by id */
	struct xp_unwinder *unwinder;		    /* NULL unless guests' stacks are read */
	struct xp_guest_memory *memory;
	struct xp_space space;
	struct xp_buffer window; /* a copy of the stack of a program */
	struct xp_findings_room earlier, findings;
	XP_VECTOR(struct xp_due_vcpu) due;
	uint64_t period;
	uint64_t held_ns; /* at most this long have vCPUs been paused */
};

/* For its domain list, with the poller as their context. */
extern const struct xp_domain_ops xp_poller_domain_ops;

/* For the introspector, with the poller as its context. */
void xp_poller_take_cpu(void *context, uint16_t domain, const struct xp_guest_cpu *cpu);

/* Poll every passive vCPU once, which stands for this much time; with 0, it only notes their run times. */
void xp_poller_tick(struct xp_poller *poller, uint64_t elapsed);
/* Read one vCPU of each guest, as a tick would. */
bool xp_try_polling(const struct xp_xenctrl *xc, struct xp_error *error);
void xp_poller_close(struct xp_poller *poller);

#endif
