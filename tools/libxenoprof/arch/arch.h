/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that differs between machines, as one table for each. A recording's machine chooses it, and never the reader's.
 */
#ifndef XP_ARCH_ARCH_H
#define XP_ARCH_ARCH_H

#include "base/base.h"

#define XP_EXIT_NAME_SIZE 32

/* An architecture. A function that it has no use for is NULL. */
struct xp_arch {
	const char *name;
	/* Whether its samples can have callers. */
	bool has_stacks;
	/* How far before a return address lies a byte of the call. That byte, and not the next, names the caller. */
	unsigned int call_site_offset;
	/* Where instructions come in bundles: the size of one, and how far apart its slots' addresses are. Else 0. */
	unsigned int bundle_size, slot_step;
	/* Whether an address is in the entry code that Xen generates for each CPU. xen_start is that of its image. */
	bool (*is_xen_stub)(uint64_t address, uint64_t xen_start);
	/* The name of a VM exit's reason. One that is not known keeps its number. */
	const char *(*exit_reason_name)(bool is_amd, uint32_t reason, char text[XP_EXIT_NAME_SIZE]);
};

extern const struct xp_arch xp_arch_x86_64, xp_arch_ia64;

#endif
