// SPDX-License-Identifier: GPL-2.0-or-later
/* The architecture table of x86-64. */
#define PACKAGE "xenoprof" /* bfd.h insists on it */
#include <bfd.h>
#include <linux/audit.h>

#include "arch/x86/current_task.h"
#include "arch/x86/exits.h"
#include "arch/x86/frame_sizes.h"
#include "arch/x86/hypercall_page.h"
#include "arch/x86/paging.h"
#include "arch/x86/pt_regs.h"
#include "arch/x86/registers.h"
#include "arch/x86/user_frames.h"

/* The end of the gigabyte that holds Xen's image has a page of generated entry code for each CPU. */
#define XEN_AREA_SIZE (UINT64_C(1) << 30)
#define STUBS_START (XEN_AREA_SIZE - (UINT64_C(64) << 20))

static bool is_xen_stub(uint64_t address, uint64_t xen_start)
{
	return address / XEN_AREA_SIZE == xen_start / XEN_AREA_SIZE && address % XEN_AREA_SIZE >= STUBS_START;
}

static uint64_t guess_branch_target(const uint8_t *bytes, size_t size, uint64_t address)
{
	enum { CALL = 0xe8, JUMP = 0xe9, LENGTH = 5 };

	if (size < LENGTH || (bytes[0] != CALL && bytes[0] != JUMP))
		return 0;
	return address + LENGTH + (uint64_t)(int32_t)xp_load(bytes + 1, sizeof(int32_t));
}

const struct xp_arch xp_arch_x86_64 = {
	.name = "x86-64",
	.call_site_offset = 1,
	.opcodes = {.architecture = bfd_arch_i386, .machine = bfd_mach_x86_64, .machine_32bit = bfd_mach_i386_i386},
	.guess_branch_target = guess_branch_target,

	.user_end = UINT64_C(0x0000800000000000),
	.kernel_start = UINT64_C(0xffff800000000000),
	.linux_code_start = UINT64_C(0xffffffff80000000),
	.linux_text_step = 2 << 20,
	.linux_direct_map = UINT64_C(0xffff888000000000),
	.linux_page_array = UINT64_C(0xffffea0000000000),
	.xen_area_size = XEN_AREA_SIZE,
	.is_xen_stub = is_xen_stub,

	.has_stacks = true,
	.abi =
		{
			.elf_machine = EM_X86_64,
			.word_size = 8,
			.sp = XP_X86_SP,
			.fp = XP_X86_BP,
			.return_address = 16,
			.nr_others = 16,
			.others = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
		},
	.abi_32bit =
		{
			.elf_machine = EM_386,
			.word_size = 4,
			.sp = 4,
			.fp = 5,
			.return_address = 8,
			.nr_others = 8,
			.others = {XP_X86_AX, XP_X86_CX, XP_X86_DX, XP_X86_BX, XP_X86_SP, XP_X86_BP, XP_X86_SI,
				   XP_X86_DI},
		},
	.user_frame_step = xp_x86_user_frame_step,
	.derive_frame_sizes = xp_x86_derive_frame_sizes,
	.entry_frame_step = xp_x86_entry_frame_step,
	.hypercall_page_step = xp_x86_hypercall_page_step,
	.orc_prepare = xp_orc_prepare,
	.orc_step = xp_orc_step,

	.walk_page_table = xp_x86_walk_page_table,
	.kpti_user_bit = XP_PAGE_SIZE,
	.maps_same_program = xp_x86_maps_same_program,
	.guess_current_task = xp_x86_guess_current_task,
	.glance_stride = 12,
	.audit_arch = AUDIT_ARCH_X86_64,

	.exit_reason_name = xp_x86_exit_reason_name,
};

struct xp_arch xp_arch_x86_64_la57(void)
{
	struct xp_arch arch = xp_arch_x86_64;

	arch.user_end = UINT64_C(0x0100000000000000);
	arch.kernel_start = UINT64_C(0xff00000000000000);
	arch.walk_page_table = xp_x86_walk_five_levels;
	return arch;
}
