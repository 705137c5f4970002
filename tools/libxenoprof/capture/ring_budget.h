/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The memory that all of a session's rings may pin, in pages. A ring's size is a power of two, and it takes one more
 * page for its header.
 */
#ifndef XP_CAPTURE_RING_BUDGET_H
#define XP_CAPTURE_RING_BUDGET_H

#include "capture/config.h"

/* The budget, shared out. */
struct xp_ring_budget {
	uint32_t task_pages; /* of each ring that follows this Linux's processes */
	size_t for_samples;
};

/* For a Linux with this much memory and so many CPUs. */
struct xp_ring_budget xp_share_ring_budget(const struct xp_capture_config *config, uint64_t memory, size_t nr_cpus);
/* For this one. */
struct xp_ring_budget xp_ring_budget(const struct xp_capture_config *config);
/* The largest size at which so many rings fit the room; least if none does. */
uint32_t xp_fit_rings(size_t room, size_t count, uint32_t least, uint32_t most);

static inline size_t xp_rings_cost(size_t count, uint32_t pages)
{
	return count * (pages + 1);
}

#endif
