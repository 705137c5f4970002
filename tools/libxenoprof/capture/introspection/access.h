/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How introspection reaches the guests of a hypervisor other than Xen. */
#ifndef XP_CAPTURE_INTROSPECTION_ACCESS_H
#define XP_CAPTURE_INTROSPECTION_ACCESS_H

#include "arch/arch.h"

/* Linux's most. */
#define XP_MAX_GUEST_CPUS 8192

/* One of a guest's CPUs, as its kernel knows it. */
struct xp_guest_cpu {
	uint64_t id; /* its APIC's, or on Arm its vCPU's number */
	uint64_t per_cpu_base;
};

/* One that is all zero stands for Xen. */
struct xp_guest_access {
	/* At most XP_MAX_BATCH. None is readable until it says so. */
	void (*read_frames)(void *context, uint16_t domain, const uint64_t *frames, size_t count, uint8_t *pages,
			    bool *readable);
	/* With the guest's kind of paging. It lasts until the domain is forgotten. */
	const struct xp_arch *(*arch_of)(void *context, uint16_t domain);
	/* NULL if the source has each vCPU's per-CPU base from its registers. Otherwise they come before any reads. */
	void (*take_cpu)(void *context, uint16_t domain, const struct xp_guest_cpu *cpu);
	void *context;
};

#endif
