/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kernel whose slide nothing in the recording gives, as in an import. It is taken to lie where it was linked. */
#ifndef XP_RESOLVE_SLIDE_H
#define XP_RESOLVE_SLIDE_H

#include "resolve/private.h"

/* Whether that is so of this file, and it is of a kernel that KASLR can move. */
bool xp_is_slide_unknown(const struct xp_resolver *resolver, uint16_t domain, const struct xp_symtab *symtab);
/* For an address outside the kernel's file: warn if it shows that the kernel lay elsewhere. It takes the lock. */
void xp_check_stray_address(struct xp_resolver *resolver, const struct xp_image *kernel, uint64_t address);

#endif
