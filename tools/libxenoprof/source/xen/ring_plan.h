/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sizes of dom0's rings. The CPUs' come first: they take whatever a vCPU's ring cannot, and a host makes samples
 * only as fast as it has CPUs. dom0's vCPUs each need one for the task's tag. Guests get what is left.
 */
#ifndef XP_SOURCE_XEN_RING_PLAN_H
#define XP_SOURCE_XEN_RING_PLAN_H

#include "capture/ring_budget.h"

/* The usual size of a CPU's ring, without stacks. */
#define XP_CPU_RING_PAGES 128
/* The least that holds a sample with the largest stack. */
#define XP_LEAST_STACK_PAGES 4

/* What the rings are for. */
struct xp_ring_demand {
	uint32_t nr_online, nr_offline, nr_own_vcpus;
	bool has_stacks;
};

/* The data pages of each kind of ring. */
struct xp_ring_plan {
	uint32_t online_pages, offline_pages, own_pages, guest_pages;
	size_t spare; /* pages that guests' rings may yet take */
};

/* room is in pages. It fails if even the smallest rings need more. */
bool xp_plan_rings(const struct xp_capture_config *config, size_t room, const struct xp_ring_demand *demand,
		   struct xp_ring_plan *plan, struct xp_error *error);
/* False if there is no room for one more guest's ring. */
bool xp_take_guest_ring(struct xp_ring_plan *plan);
void xp_give_back_guest_rings(struct xp_ring_plan *plan, size_t count);

#endif
