// SPDX-License-Identifier: GPL-2.0-or-later
/* Targets for what each architecture reads: page tables, instructions, and the frames that Linux builds. */
#include "arch/arch.h"
#include "targets.h"

enum { NR_PAGES = 4, ARM_CONTROL_OF_39_BITS = 0x80190000 };

/* Every frame is one of these in turn, but for one in 16, which cannot be read. */
static const uint8_t *get_page(void *pages, uint64_t physical)
{
	const uint64_t frame = physical / XP_PAGE_SIZE;

	return frame % 16 == 15 ? NULL : (const uint8_t *)pages + frame % NR_PAGES * XP_PAGE_SIZE;
}

static void walk_tables(const struct xp_arch *arch, uint8_t *pages, uint64_t address)
{
	uint64_t physical;

	arch->walk_page_table(pages, address % arch->user_end, get_page, pages, &physical);
	arch->walk_page_table(pages, address | arch->kernel_start, get_page, pages, &physical);
	if (arch->find_kernel_text)
		arch->find_kernel_text(0, get_page, pages);
	if (arch->maps_same_program)
		arch->maps_same_program(pages, pages + XP_PAGE_SIZE);
}

/* Each quarter of the input fills a page. */
void fuzz_paging(const uint8_t *data, size_t size)
{
	static uint64_t tables[NR_PAGES * XP_PAGE_SIZE / sizeof(uint64_t)];
	const struct xp_arch five_levels = xp_arch_x86_64_la57();
	const uint64_t address = size ? xp_load(data, MIN(size, sizeof(address))) : 0;
	const size_t quarter = size / NR_PAGES;
	uint8_t *pages = (uint8_t *)tables;

	for (size_t i = 0; i < NR_PAGES; i++)
		repeat_in(pages + i * XP_PAGE_SIZE, XP_PAGE_SIZE, data + i * quarter, quarter);
	xp_arch_for_paging(&xp_arch_arm64, address);
	walk_tables(&xp_arch_x86_64, pages, address);
	walk_tables(&five_levels, pages, address);
	walk_tables(&xp_arch_arm64, pages, address);
	walk_tables(xp_arch_for_paging(&xp_arch_arm64, ARM_CONTROL_OF_39_BITS), pages, address);
}

static void read_instructions(const struct xp_arch *arch, const uint8_t *data, size_t size)
{
	uint64_t page[XP_PAGE_SIZE / sizeof(uint64_t)];
	uint64_t used[XP_MAX_USED_ADDRESSES];

	repeat_in(page, sizeof(page), data, size);
	arch->guess_current_task((const uint8_t *)page, &arch->linux_code_start, 1);
	if (arch->find_used_addresses)
		arch->find_used_addresses(data, size, arch->linux_code_start, used);
	for (size_t at = 0; arch->guess_branch_target && at < size; at++)
		arch->guess_branch_target(data + at, size - at, arch->linux_code_start + at);
}

static void cross_frames(const struct xp_arch *arch, const uint8_t *data, size_t size)
{
	struct fuzzed_stack stack;

	make_stack(&stack, data, size);

	struct xp_registers in_kernel = stack.registers;
	struct xp_registers in_page = stack.registers;

	arch->entry_frame_step(&stack.windows, &in_kernel);
	if (arch->hypercall_page_step)
		arch->hypercall_page_step(size % (XENOPROF_TYPE_HVM + 1U), &stack.windows, &in_page);
	arch->user_frame_step(&stack.windows, &stack.registers);
}

/* As a guest's code, and as its stack. */
void fuzz_code(const uint8_t *data, size_t size)
{
	read_instructions(&xp_arch_x86_64, data, size);
	read_instructions(&xp_arch_arm64, data, size);
	cross_frames(&xp_arch_x86_64, data, size);
	cross_frames(&xp_arch_arm64, data, size);
}
