// SPDX-License-Identifier: GPL-2.0-or-later
/* Itanium. Its samples have no stacks, and its guests are not introspected. */
#define PACKAGE "xenoprof" /* bfd.h insists on it */
#include <bfd.h>

#include "arch/arch.h"

const struct xp_arch xp_arch_ia64 = {
	.name = "ia64",
	.call_site_offset = 1,
	.bundle_size = 16,
	.slot_step = 4,
	.opcodes = {.architecture = bfd_arch_ia64, .machine = bfd_mach_ia64_elf64},
};
