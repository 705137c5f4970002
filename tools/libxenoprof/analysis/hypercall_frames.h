/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hypercall that a sample was taken in, by the names of Xen's functions on its stack. */
#ifndef XP_ANALYSIS_HYPERCALL_FRAMES_H
#define XP_ANALYSIS_HYPERCALL_FRAMES_H

#include "resolve/resolver.h"

/* What a stack shows. */
struct xp_found_hypercall {
	const char *name; /* NULL if it is in none, or if that is not known */
	bool is_known;
};

/* It keeps the answers for the stacks that it has lately seen. It is all zero at first, and for one recording. */
struct xp_hypercall_finder {
	struct xp_interner stacks;
	XP_VECTOR(struct xp_hypercall_walk) walks; /* of each */
};

/* Within a multicall it finds the call that is being made. */
struct xp_found_hypercall xp_find_hypercall(struct xp_hypercall_finder *finder, struct xp_resolver *resolver,
					    const struct xp_host *host, const struct xp_site *site, uint64_t time);
void xp_hypercall_finder_free(struct xp_hypercall_finder *finder);

#endif
