/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples guests on an unpatched Xen, by asking it where their vCPUs are. */
#ifndef XP_POLLER_H
#define XP_POLLER_H

#include "capture/introspection/space.h"
#include "capture/xenctrl.h"
#include "capture/domains.h"

struct xp_polled_vcpu {
	uint64_t cpu_time;
	int64_t owed; /* time that it has run, less the time that its samples stand for */
	int awake_ticks;
};

struct xp_polled_domain {
	unsigned int width; /* as for xp_read_vcpu() */
	uint64_t syscall_entry;
	XP_VECTOR(struct xp_polled_vcpu) vcpus;
};

struct xp_due_vcpu {
	struct xp_member *member;
	xc_vcpuinfo_t info;
};

struct xp_poller {
	struct xp_xenctrl xc;
	struct xp_roster roster;
	XP_VECTOR(struct xp_polled_domain) domains; /* by id */
	struct xp_unwinder *unwinder;		    /* NULL unless guests' stacks are read */
	struct xp_guest_memory *memory;
	struct xp_space space;
	XP_VECTOR(struct xp_due_vcpu) due; /* in this tick */
	uint64_t held_ns;
};

struct xp_domain_access xp_poller_access(struct xp_poller *poller);
/* One look at every chosen vCPU, which stands for this much time; with 0, it only notes their run times. */
void xp_poller_tick(struct xp_poller *poller, uint64_t elapsed);
void xp_poller_close(struct xp_poller *poller);

#endif
