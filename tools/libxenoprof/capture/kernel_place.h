/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where a guest's kernel lies, on a machine that has no register for system calls to tell it. There the end of the
 * kernel's text stands for the system-call entry, and is found in its page tables.
 */
#ifndef XP_CAPTURE_KERNEL_PLACE_H
#define XP_CAPTURE_KERNEL_PLACE_H

#include "capture/introspection/memory.h"
#include "capture/sink.h"

/* What has been found of one guest. It is all zero at first. */
struct xp_kernel_place {
	uint64_t table, paging_control, text_end;
	unsigned int nr_searches;
};

/* Whether the root is the kernel's table that was found, or with KPTI the one for user mode. */
static inline bool xp_is_placed_by(const struct xp_arch *arch, const struct xp_kernel_place *place, uint64_t root)
{
	return place->table && (root == place->table || root + arch->kpti_kernel_distance == place->table);
}

/*
 * Search if the domain has a new root, and then give it the entry and the root that were last found.
 * *memory is NULL until it is first needed, and is then the caller's to close.
 */
void xp_place_kernel(struct xp_sink *sink, struct xp_guest_memory **memory, struct xp_kernel_place *place,
		     struct xenoprof_domain *domain);

#endif
