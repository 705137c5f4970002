// SPDX-License-Identifier: GPL-2.0-or-later
/* The architecture tables of arm64: the usual one, and one for a guest whose addresses have 39 bits. */
#define PACKAGE "xenoprof" /* bfd.h insists on it */
#include <bfd.h>
#include <linux/audit.h>

#include "arch/arm64/code.h"
#include "arch/arm64/frames.h"
#include "arch/arm64/paging.h"

/* In TCR_EL1: the bits that the kernel's addresses do not use, its size of pages, and entries of another format. */
enum { UNUSED_BITS_SHIFT = 16, UNUSED_BITS_MASK = 0x3f, GRANULE_SHIFT = 30, GRANULE_MASK = 3, GRANULE_4K = 2 };
#define TCR_LPA2 (UINT64_C(1) << 59)

/* As DWARF numbers them. */
enum { DWARF_FP = 29, DWARF_LR = 30, DWARF_SP = 31 };

static const struct xp_arch *for_paging(uint64_t control);

/* clang-format off */
#define ARM64(address_bits, levels) { \
	.name = "arm64", \
	.call_site_offset = 4, \
	.opcodes = {.architecture = bfd_arch_aarch64, .machine = bfd_mach_aarch64}, \
	.guess_branch_target = xp_arm64_guess_branch_target, \
	.find_used_addresses = xp_arm64_find_used_addresses, \
	\
	.user_end = UINT64_C(1) << (address_bits), \
	.kernel_start = UINT64_MAX << (address_bits), \
	.linux_code_start = UINT64_MAX << (address_bits), \
	.linux_text_step = 64 << 10, \
	\
	.has_stacks = true, \
	.abi = { \
		.elf_machine = EM_AARCH64, \
		.word_size = 8, \
		.sp = DWARF_SP, \
		.fp = DWARF_FP, \
		.return_address = DWARF_LR, \
		.has_link_register = true, \
		.unsigned_bits = (address_bits), \
	}, \
	.user_frame_step = xp_arm64_user_frame_step, \
	.entry_frame_step = xp_arm64_entry_frame_step, \
	\
	.for_paging = for_paging, \
	.walk_page_table = xp_arm64_walk_##levels, \
	.find_kernel_text = xp_arm64_find_text_in_##levels, \
	.kpti_kernel_distance = 2 * XP_PAGE_SIZE, \
	.guess_current_task = xp_arm64_guess_current_task, \
	.glance_stride = 1, \
	.audit_arch = AUDIT_ARCH_AARCH64, \
}
/* clang-format on */

const struct xp_arch xp_arch_arm64 = ARM64(48, four_levels);
static const struct xp_arch narrow = ARM64(39, three_levels);

static const struct xp_arch *for_paging(uint64_t control)
{
	const uint64_t highest = UINT64_MAX >> (control >> UNUSED_BITS_SHIFT & UNUSED_BITS_MASK);

	if ((control >> GRANULE_SHIFT & GRANULE_MASK) != GRANULE_4K || (control & TCR_LPA2))
		return NULL;
	if (highest + 1 == narrow.user_end)
		return &narrow;
	return highest + 1 == xp_arch_arm64.user_end ? &xp_arch_arm64 : NULL;
}
