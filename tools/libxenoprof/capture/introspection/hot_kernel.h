/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Chooses the functions of a guest's kernel that its reader is to copy. Its samples may come before its symbols. */
#ifndef XP_CAPTURE_INTROSPECTION_HOT_KERNEL_H
#define XP_CAPTURE_INTROSPECTION_HOT_KERNEL_H

#include "capture/heat.h"

/* The most that one round copies. */
#define XP_MAX_HOT_FUNCTIONS 256

/* Set the domain and whether the heat is frugal, and leave the rest zero. */
struct xp_hot_kernel {
	uint16_t domain;
	struct xp_heat heat;
	XP_VECTOR(uint64_t) addresses; /* of the samples that have not been counted */
	size_t nr_postponed;	       /* the first of those, which had no function in the last round */
};

void xp_hot_kernel_note(struct xp_hot_kernel *kernel, const struct xp_site *site);
/* At the start of a round, once the host has its symbols. Returns how many functions have become hot. */
size_t xp_hot_kernel_choose(struct xp_hot_kernel *kernel, const struct xp_host *host, bool will_list_modules,
			    struct xp_code_span functions[XP_MAX_HOT_FUNCTIONS]);
void xp_hot_kernel_free(struct xp_hot_kernel *kernel);

#endif
