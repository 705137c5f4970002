// SPDX-License-Identifier: GPL-2.0-or-later
/* What the library knows of arm64, in the cases that the rig's one kernel does not have. */
#include "arch/arm64/code.h"
#include "arch/arm64/frames.h"
#include "arch/arm64/paging.h"
#include "unit.h"

#define MIB (UINT64_C(1) << 20)
#define NO_CODE (UINT64_C(1) << 53)
#define STACK UINT64_C(0xffff800082000000)
#define KERNEL_PC UINT64_C(0xffff800080123454)

enum { BLOCK = 1, TABLE = 3, PAGE = 3, DEVICE = 4 << 2, NR_PAGES = 16, NR_ENTRIES = 512, EL0 = 0, EL1 = 5 };

static uint64_t pages[NR_PAGES][NR_ENTRIES];
static unsigned int nr_pages, nr_levels;

static const uint8_t *get_page(void *context, uint64_t address)
{
	(void)context;
	return address / XP_PAGE_SIZE < NR_PAGES ? (const uint8_t *)pages[address / XP_PAGE_SIZE] : NULL;
}

static void begin_tables(unsigned int levels)
{
	memset(pages, 0, sizeof(pages));
	nr_pages = 1;
	nr_levels = levels;
}

static void map(uint64_t address, unsigned int level, uint64_t entry)
{
	uint64_t *table = pages[0];

	for (unsigned int at = nr_levels; at > level; at--) {
		uint64_t *next = &table[(address >> (3 + 9 * at)) % NR_ENTRIES];

		if (!*next)
			*next = (uint64_t)nr_pages++ * XP_PAGE_SIZE | TABLE;
		table = pages[*next / XP_PAGE_SIZE];
	}
	table[(address >> (3 + 9 * level)) % NR_ENTRIES] = entry;
}

static uint64_t translated(uint64_t address)
{
	const __typeof__(&xp_arm64_walk_four_levels) walk =
		nr_levels == 4 ? xp_arm64_walk_four_levels : xp_arm64_walk_three_levels;
	uint64_t physical;

	return walk(get_page(NULL, 0), address, get_page, NULL, &physical) ? physical : 0;
}

static uint64_t end_of_text(void)
{
	return (nr_levels == 4 ? xp_arm64_find_text_in_four_levels : xp_arm64_find_text_in_three_levels)(0, get_page,
													 NULL);
}

TEST(a_kernel_is_found_and_read_with_addresses_of_39_or_48_bits)
{
	for (unsigned int levels = 3; levels <= 4; levels++) {
		const uint64_t text = levels == 4 ? 0xffffa5c312200000 : 0xffffffd312200000;
		const uint64_t end = text + 4 * MIB + XP_PAGE_SIZE, module = text - 64 * MIB;

		begin_tables(levels);
		map(module, 1, 0x50000000 | PAGE);
		map(module + XP_PAGE_SIZE, 1, 0x50001000 | PAGE | NO_CODE);
		map(module + 2 * MIB, 1, 0x9000000 | PAGE | NO_CODE | DEVICE);
		map(text, 2, 0x40200000 | BLOCK);
		map(text + 2 * MIB, 2, 0x40400000 | BLOCK);
		map(text + 4 * MIB, 1, 0x40600000 | PAGE);
		assert_int_equal(end_of_text(), 0);

		map(end, 1, 0x40601000 | PAGE | NO_CODE);
		assert_int_equal(end_of_text(), end);
		assert_int_equal(translated(text + 3 * MIB + 4), 0x40500004);
		assert_int_equal(translated(end + 8), 0x40601008);
		assert_int_equal(translated(end + XP_PAGE_SIZE), 0);
		assert_int_equal(translated(module + 2 * MIB), 0);
	}
}

TEST(a_table_that_is_its_own_child_ends_the_search)
{
	begin_tables(4);
	for (size_t i = 0; i < NR_ENTRIES; i++)
		pages[0][i] = TABLE;
	assert_int_equal(end_of_text(), 0);
}

static uint64_t stack[96];

static bool read_stack(void *context, uint64_t address, uint64_t *word)
{
	const uint64_t index = (address - *(const uint64_t *)context) / sizeof(*word);

	if (index >= XP_COUNT(stack))
		return false;
	*word = stack[index];
	return true;
}

/* As in a struct pt_regs or a struct sigcontext, from x29 on. */
static void save_registers(size_t index, uint64_t pc, uint64_t mode)
{
	const uint64_t saved[] = {STACK + 0x500, pc + 0x40, STACK + 0x4f0, pc, mode};

	memset(stack, 0, sizeof(stack));
	memcpy(&stack[index], saved, sizeof(saved));
}

static enum xp_step step_from_record(size_t index, struct xp_registers *registers)
{
	uint64_t start = STACK;
	const struct xp_windows windows = {.read = read_stack, .context = &start};

	*registers = (struct xp_registers){.fp = STACK + index * sizeof(*stack)};
	return xp_arm64_entry_frame_step(&windows, registers);
}

/* x29 is word 29 of the structure. Its record is word 38, and from Linux 6.13 on word 37. */
TEST(an_exception_is_crossed_in_the_layouts_of_old_and_new_kernels)
{
	struct xp_registers registers;

	for (size_t record = 37; record <= 38; record++) {
		save_registers(29, 0xaaaa00001234, EL0);
		assert_int_equal(step_from_record(record, &registers), XP_STEP_CALLER);
		assert_true(registers.pc == 0xaaaa00001234 && registers.lr == 0xaaaa00001274 && registers.interrupted);

		save_registers(29, KERNEL_PC, EL1);
		stack[record] = record == 38 ? stack[29] : 0;
		stack[record + 1] = record == 38 ? KERNEL_PC : 0;
		assert_int_equal(step_from_record(record, &registers), XP_STEP_CALLER);
		assert_true(registers.pc == KERNEL_PC && registers.fp == STACK + 0x500 && registers.has_lr);

		stack[record + 1] = KERNEL_PC + 4;
		assert_int_equal(step_from_record(record, &registers), XP_STEP_NO_RULE);

		save_registers(29, 0, EL1);
		assert_int_equal(step_from_record(record, &registers), XP_STEP_OUTERMOST);
	}
}

/* 128 bytes of siginfo and 176 of ucontext come before the fault's address and x0. */
TEST(a_signal_is_crossed_only_where_linux_has_built_its_frame)
{
	uint64_t start = 0xffffffff0000;
	const struct xp_windows windows = {.read = read_stack, .context = &start};
	struct xp_registers registers = {.sp = start};

	save_registers((128 + 176) / 8 + 1 + 29, 0xaaaa00001234, EL0);
	assert_int_equal(xp_arm64_user_frame_step(&windows, &registers), XP_STEP_NO_RULE);
	stack[(128 + 176 + 288) / 8] = UINT64_C(528) << 32 | 0x46508001;
	assert_int_equal(xp_arm64_user_frame_step(&windows, &registers), XP_STEP_CALLER);
	assert_int_equal(registers.pc, 0xaaaa00001234);
}

TEST(branches_and_variables_are_found_before_and_behind_the_code)
{
	/* adrp x1, . - 0x2000; add x0, x1, 0x10; ldr x2, [x1, 0x28]; bl . - 8; b . + 0x100 */
	static const uint32_t code[] = {0xd0ffffe1, 0x91004020, 0xf9401422, 0x97fffffe, 0x14000040};
	uint64_t used[XP_MAX_USED_ADDRESSES];

	assert_int_equal(xp_arm64_find_used_addresses((const uint8_t *)code, sizeof(code), KERNEL_PC, used), 2);
	assert_true(used[0] == 0xffff800080121010 && used[1] == 0xffff800080121028);
	assert_int_equal(xp_arm64_guess_branch_target((const uint8_t *)&code[2], 4, KERNEL_PC), 0);
	assert_int_equal(xp_arm64_guess_branch_target((const uint8_t *)&code[3], 4, KERNEL_PC), KERNEL_PC - 8);
	assert_int_equal(xp_arm64_guess_branch_target((const uint8_t *)&code[4], 4, KERNEL_PC), KERNEL_PC + 0x100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_kernel_is_found_and_read_with_addresses_of_39_or_48_bits),
		cmocka_unit_test(a_table_that_is_its_own_child_ends_the_search),
		cmocka_unit_test(an_exception_is_crossed_in_the_layouts_of_old_and_new_kernels),
		cmocka_unit_test(a_signal_is_crossed_only_where_linux_has_built_its_frame),
		cmocka_unit_test(branches_and_variables_are_found_before_and_behind_the_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
