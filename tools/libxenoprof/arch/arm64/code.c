// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds branches and addresses in A64 code. */
#include "arch/arm64/code.h"
#include "base/a64.h"

#define BRANCH_MASK 0x7c000000U /* B and BL */
#define BRANCH 0x14000000U
#define WITHOUT_RT 0xffffffe0U
#define READ_TPIDR_EL1 0xd538d080U
#define WRITE_SP_EL0 0xd5184100U

enum { NR_REGISTERS = 32, BRANCH_BITS = 26 };
/* Entry code loads the task by these five instructions, and only there. */
enum { FIND_PAGE, ADD_OFFSET, READ_BASE, LOAD_TASK, KEEP_TASK, NR_STEPS };

uint64_t xp_arm64_guess_branch_target(const uint8_t *bytes, size_t size, uint64_t address)
{
	if (size < XP_A64_SIZE || address % XP_A64_SIZE)
		return 0;

	const uint32_t instruction = xp_a64_at(bytes, 0);

	if ((instruction & BRANCH_MASK) != BRANCH)
		return 0;
	return address + xp_a64_signed(instruction, BRANCH_BITS) * XP_A64_SIZE;
}

static uint64_t task_loaded_at(const uint8_t *code, uint64_t address)
{
	uint64_t page, offset;

	if ((xp_a64_at(code, KEEP_TASK) & WITHOUT_RT) != WRITE_SP_EL0 ||
	    (xp_a64_at(code, READ_BASE) & WITHOUT_RT) != READ_TPIDR_EL1)
		return 0;
	if (!xp_a64_is_adrp(xp_a64_at(code, FIND_PAGE), address, &page) ||
	    !xp_a64_is_add(xp_a64_at(code, ADD_OFFSET), &offset))
		return 0;
	return page + offset;
}

/* It is Linux's __entry_task. There are several copies of that code, so one that crosses a page can be missed. */
uint64_t xp_arm64_guess_current_task(const uint8_t *pages, const uint64_t *addresses, size_t count)
{
	for (size_t page = 0; page < count; page++) {
		for (size_t at = 0; at + (size_t)NR_STEPS * XP_A64_SIZE <= XP_PAGE_SIZE; at += XP_A64_SIZE) {
			const uint64_t task = task_loaded_at(pages + page * XP_PAGE_SIZE + at, addresses[page] + at);

			if (task)
				return task;
		}
	}
	return 0;
}

/* It ignores branches, and any other write to a register, so some of the addresses are wrong. */
size_t xp_arm64_find_used_addresses(const uint8_t *code, size_t size, uint64_t address,
				    uint64_t used[XP_MAX_USED_ADDRESSES])
{
	uint64_t registers[NR_REGISTERS] = {0};
	size_t count = 0;

	for (size_t i = 0; i < size / XP_A64_SIZE && count < XP_MAX_USED_ADDRESSES; i++) {
		const uint32_t instruction = xp_a64_at(code, i);
		const uint64_t base = registers[xp_a64_source(instruction)];
		uint64_t *result = &registers[xp_a64_destination(instruction)];
		uint64_t offset;

		if (xp_a64_is_adrp(instruction, address + i * XP_A64_SIZE, result) || !base)
			continue;
		if (xp_a64_is_add(instruction, &offset)) {
			*result = base + offset;
			used[count++] = *result;
		} else if (xp_a64_is_load(instruction, &offset)) {
			used[count++] = base + offset;
		}
	}
	return count;
}
