/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Names in live patches, ours and vendors'. Xen has no list of them, so it is asked about each address. */
#ifndef XP_SOURCE_XEN_PATCH_NAMES_H
#define XP_SOURCE_XEN_PATCH_NAMES_H

#include "capture/sink.h"

/* One that is all zero asks nothing. */
struct xp_patch_names {
	int device;
	const struct xp_symtab *xen; /* addresses within it need no question */
	uint64_t within[256];	     /* addresses that were found to lie in Xen's image, by their hashes */
	struct xp_interner asked;    /* the addresses, since they were last forgotten */
};

/* Emit a fact for each function of a live patch that the site has, and the recording lacks. */
void xp_name_patch_frames(struct xp_patch_names *names, const struct xp_site *site, struct xp_sink *sink);
/* Ask again from now on, since another patch may have come to the same addresses. */
void xp_patch_names_forget(struct xp_patch_names *names);

#endif
