// SPDX-License-Identifier: GPL-2.0-or-later
/* A program's walk, on made-up stacks: each kind of rule, what is known at the start, and why a stack is cut. */
#include <dwarf.h>
#include <link.h>

#include "arch/x86/pt_regs.h"
#include "arch/x86/registers.h"
#include "unit.h"
#include "unwind/program.h"
#include "xenoprof_abi.h"

/* Code that is never run. Each has one rule for its 16 bytes, and padding before it. */
#define CODE(name, directives) \
	extern const uint8_t name[]; \
	__asm__(".pushsection .text; .skip 16; .balign 16; .globl " #name "; " #name ": " directives "; .popsection")
#define FUNCTION(name, rule) CODE(name, ".cfi_startproc; " rule "; .skip 16; .cfi_endproc")

FUNCTION(leaf, "");
FUNCTION(outermost, ".cfi_undefined %rip");
FUNCTION(framed, ".cfi_def_cfa %rbp, 16; .cfi_offset %rbp, -16");
FUNCTION(saves_rbx, ".cfi_def_cfa_offset 16; .cfi_offset %rbx, -16");
FUNCTION(cfa_in_rbx, ".cfi_def_cfa %rbx, 8");
/* DW_CFA_val_offset_sf, which not every assembler has: rbx is the CFA plus 16. */
FUNCTION(rbx_in_frame, ".cfi_def_cfa_offset 32; .cfi_escape 0x15, 3, 0x7e");
FUNCTION(like_vfork, ".cfi_def_cfa_offset 0; .cfi_register %rip, %rdi");
/* What ld writes for a PLT, whose stubs have pushed a word from their 11th byte on. */
FUNCTION(plt_stub, ".cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22");
/* What GCC writes for a realigned stack: the CFA is at rbp - 8, and the caller's rbp at rbp. */
FUNCTION(realigned, ".cfi_escape 0x0f, 3, 0x76, 0x78, 0x06; .cfi_escape 0x10, 6, 2, 0x76, 0");
FUNCTION(endless, ".cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff");
CODE(bare, ".skip 16");

#define STACK UINT64_C(0x7ffd00000000)
#define FAR (STACK + 0x100000)
#define LOW_STACK UINT64_C(0xffe00000)

enum { MAX_CALLERS = 5, WORDS = 32, CALL_SIZE = 5, USER_CS = 0x33 };

/* As Xen copies a stack: its near part, and then the links beyond that. */
static struct {
	struct xenoprof_window header;
	uint64_t words[WORDS];
	struct {
		struct xenoprof_window header;
		uint64_t fp, return_address;
	} links[2];
} copy;

static struct xp_windows windows;
static struct xp_buffer image;
static struct xp_code own_code;
static struct xp_cfi *cfi;

static uint64_t in(const uint8_t *function)
{
	return (uint64_t)function + CALL_SIZE;
}

static uint64_t slot(size_t index)
{
	return STACK + index * sizeof(uint64_t);
}

static void set_link(size_t index, uint64_t address, uint64_t fp, uint64_t return_address)
{
	copy.links[index].header = (struct xenoprof_window){.address = address, .size = 2 * sizeof(uint64_t)};
	copy.links[index].fp = fp;
	copy.links[index].return_address = return_address;
}

/* The first object is the program. */
static int find_own_code(struct dl_phdr_info *object, size_t size, void *context)
{
	(void)size, (void)context;
	for (const Elf64_Phdr *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
	     segment++) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		own_code.from = object->dlpi_addr + segment->p_vaddr;
		own_code.last = own_code.from + segment->p_filesz - 1;
		own_code.bias = own_code.from - segment->p_offset;
	}
	return 1;
}

/* Without its section headers, as a guest's program may be. */
static int open_own_tables(void **state)
{
	(void)state;
	dl_iterate_phdr(find_own_code, NULL);
	if (!xp_put_path(&image, "/proc/self/exe", INT_MAX))
		return -1;

	Elf64_Ehdr *header = (void *)image.data;

	header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
	own_code.tables = xp_cfi_file_in_memory(image.data, image.size);
	cfi = xp_cfi_new(&xp_arch_x86_64);
	return own_code.tables && cfi ? 0 : -1;
}

static int close_own_tables(void **state)
{
	(void)state;
	xp_cfi_free(cfi);
	xp_cfi_file_close((struct xp_cfi_file *)own_code.tables);
	xp_buffer_free(&image);
	return 0;
}

static int clear_stack(void **state)
{
	(void)state;
	memset(&copy, 0, sizeof(copy));
	copy.header = (struct xenoprof_window){.address = STACK, .size = sizeof(copy.words)};
	windows = (struct xp_windows){.first = (const uint8_t *)&copy, .end = (const uint8_t *)(&copy + 1)};
	return 0;
}

static bool find_code(void *context, uint64_t address, struct xp_code *code)
{
	(void)context;
	*code = own_code;
	return address >= code->from && address <= code->last;
}

static struct xp_registers at(uint64_t pc, uint64_t fp)
{
	return (struct xp_registers){.pc = pc, .sp = STACK, .fp = fp, .interrupted = true};
}

/* The callers end with a 0. Nothing is known of a 32-bit process. */
static void check_walk(struct xp_registers registers, enum xp_cut why, const uint64_t callers[MAX_CALLERS + 1])
{
	const struct xp_program_walk walk = {
		.arch = &xp_arch_x86_64,
		.cfi = cfi,
		.depth = XP_DEFAULT_DEPTH,
		.find_code = registers.is_32bit ? NULL : find_code,
		.windows = &windows,
		.registers = registers,
	};
	struct xp_site site = {0};

	xp_site_add(&site, XENOPROF_MODE_USER, registers.pc);
	xp_unwind_program(&walk, &site);
	for (size_t i = 0; i <= MAX_CALLERS; i++)
		assert_int_equal(i + 1 < site.nr_frames ? site.frames[i + 1] : 0, callers[i]);
	assert_int_equal(site.cut, why);
	assert_int_equal(!(site.flags & XP_STACK_CUT), why == XP_CUT_UNEXPLAINED);
}

#define assert_cut(registers, why, ...) check_walk(registers, why, (const uint64_t[MAX_CALLERS + 1]){__VA_ARGS__})
#define assert_whole(registers, ...) assert_cut(registers, XP_CUT_UNEXPLAINED, __VA_ARGS__)

TEST(a_plt_stub_is_unwound_before_and_after_its_push)
{
	copy.words[0] = in(outermost);
	copy.words[1] = in(outermost) + 1;
	assert_whole(at((uint64_t)plt_stub + 10, 0), copy.words[0]);
	assert_whole(at((uint64_t)plt_stub + 11, 0), copy.words[1]);
}

TEST(another_register_is_used_only_if_it_is_known)
{
	struct xp_registers registers = at(in(leaf), 0);

	copy.words[0] = in(cfa_in_rbx);
	copy.words[6] = in(outermost);
	registers.others[XP_X86_BX] = slot(6);
	assert_cut(registers, XP_CUT_BAD_RULE, in(cfa_in_rbx));
	xp_x86_set_register(&registers, XP_X86_BX, slot(6));
	assert_whole(registers, in(cfa_in_rbx), in(outermost));

	registers = at(in(like_vfork), 0);
	assert_cut(registers, XP_CUT_BAD_RULE, 0);
	xp_x86_set_register(&registers, XP_X86_DI, in(outermost));
	assert_whole(registers, in(outermost));
}

TEST(a_callee_makes_a_register_known)
{
	copy.words[0] = slot(6);
	copy.words[1] = copy.words[3] = in(cfa_in_rbx);
	copy.words[6] = in(outermost);
	assert_whole(at(in(saves_rbx), 0), in(cfa_in_rbx), in(outermost));
	assert_whole(at(in(rbx_in_frame), 0), in(cfa_in_rbx), in(outermost));
}

TEST(a_step_by_frame_pointer_loses_the_other_registers)
{
	struct xp_registers registers = at(in(bare), slot(0));

	xp_x86_set_register(&registers, XP_X86_BX, slot(6));
	copy.words[1] = in(cfa_in_rbx);
	copy.words[6] = in(outermost);
	assert_cut(registers, XP_CUT_BAD_RULE, in(cfa_in_rbx));
}

TEST(links_lead_on_beyond_the_copy)
{
	copy.words[0] = FAR;
	copy.words[1] = in(realigned);
	set_link(0, FAR, FAR + 0x1000, in(framed));
	set_link(1, FAR + 0x1000, 0, in(outermost));
	assert_whole(at(in(framed), slot(0)), in(realigned), in(framed), in(outermost));

	/* The stack pointer is not known above a realigned frame, so what lies just behind its link means nothing. */
	set_link(0, FAR, 0, in(leaf));
	set_link(1, FAR + 16, in(outermost), 0);
	assert_cut(at(in(framed), slot(0)), XP_CUT_UNREADABLE, in(realigned), in(leaf));
}

TEST(a_chain_serves_where_it_agrees_and_while_frames_have_links)
{
	uint64_t returns[] = {in(framed), in(bare), in(leaf), in(outermost)};

	copy.words[0] = FAR;
	copy.words[1] = in(framed);
	windows.chain = (struct xp_chain){.fp = slot(0), .returns = returns, .count = XP_COUNT(returns)};
	assert_cut(at(in(framed), slot(0)), XP_CUT_UNREADABLE, in(framed), in(bare), in(leaf));
	returns[2] = in(framed);
	assert_whole(at(in(framed), slot(0)), in(framed), in(bare), in(framed), in(outermost));
	returns[0]++;
	assert_cut(at(in(framed), slot(0)), XP_CUT_UNREADABLE, in(framed));
}

TEST(a_cut_has_its_reason)
{
	assert_cut(at(in(endless), 0), XP_CUT_BAD_RULE, 0);
	assert_cut(at(in(framed), FAR), XP_CUT_UNREADABLE, 0);
	assert_cut(at(FAR, 0), XP_CUT_UNKNOWN_CODE, 0);
	copy.words[0] = FAR;
	assert_cut(at(in(leaf), 0), XP_CUT_UNKNOWN_CODE, 0);

	/* A frame pointer of 0 is the end only if a link has it. */
	copy.words[0] = in(bare);
	assert_cut(at(in(leaf), 0), XP_CUT_NO_TABLES, in(bare));
	copy.words[3] = in(bare);
	assert_whole(at(in(framed), slot(2)), in(bare));
}

TEST(the_start_of_a_function_ends_a_coroutine_but_is_never_guessed)
{
	copy.words[0] = copy.words[1] = (uint64_t)leaf;
	assert_whole(at(in(leaf), 0), (uint64_t)leaf + 1);
	assert_cut(at(in(bare), slot(0)), XP_CUT_NO_TABLES, 0);
}

TEST(a_signal_frame_without_a_rule_is_told_by_its_content)
{
	ucontext_t context = {.uc_mcontext.fpregs = (void *)slot(64)};

	context.uc_mcontext.gregs[REG_RIP] = (greg_t)in(cfa_in_rbx);
	context.uc_mcontext.gregs[REG_RSP] = (greg_t)FAR;
	context.uc_mcontext.gregs[REG_RBX] = (greg_t)FAR + 8;
	context.uc_mcontext.gregs[REG_CSGSFS] = USER_CS;
	copy.words[0] = in(bare);
	memcpy(&copy.words[1], &context, sizeof(copy.words) - sizeof(*copy.words));
	set_link(0, FAR, 0, in(outermost));
	assert_whole(at(in(leaf), 0), in(bare) + 1, in(cfa_in_rbx) + 1, in(outermost));

	copy.words[1 + offsetof(ucontext_t, uc_mcontext.fpregs) / sizeof(uint64_t)] = FAR;
	assert_cut(at(in(leaf), 0), XP_CUT_NO_TABLES, in(bare));
}

TEST(a_32bit_stack_has_words_of_4_bytes_up_to_its_window_s_end)
{
	enum { CODE_32 = 0x8049000, LAST = 2 * WORDS - 1 };
	uint32_t words[2 * WORDS] = {
		[3] = LOW_STACK + (LAST - 1) * sizeof(uint32_t), [4] = CODE_32, [LAST] = CODE_32 + 9};
	const struct xp_registers registers = {
		.pc = CODE_32, .sp = LOW_STACK + 4, .fp = LOW_STACK + 12, .interrupted = true, .is_32bit = true};

	copy.header.address = LOW_STACK;
	memcpy(copy.words, words, sizeof(words));
	assert_whole(registers, CODE_32, CODE_32 + 9);
}

TEST(the_kernel_s_entry_gives_all_registers_and_the_word_size)
{
	enum { PT_BX = 5, PT_DI = 14, PT_IP = 16, PT_CS = 17 };
	static const struct {
		uint64_t cs;
		bool is_32bit;
	} segments[] = {{USER_CS, false}, {0xe033, false}, {0x23, true}, {UINT64_C(0x10000e023), true}};

	copy.words[PT_BX] = 3;
	copy.words[PT_DI] = 4;
	copy.words[PT_IP] = 0x8049000;
	for (size_t i = 0; i < XP_COUNT(segments); i++) {
		struct xp_registers registers = {0};

		copy.words[PT_CS] = segments[i].cs;
		assert_true(xp_x86_read_pt_regs(&windows, STACK, &registers));
		assert_int_equal(registers.is_32bit, segments[i].is_32bit);
		assert_int_equal(registers.known, UINT16_MAX & ~(1 << XP_X86_SP | 1 << XP_X86_BP));
		assert_int_equal(registers.others[XP_X86_BX], 3);
		assert_int_equal(registers.others[XP_X86_DI], 4);
	}
}

/* On a stack of -7 and 2, with 2 at the top. */
static enum xp_evaluation evaluate(const struct xp_abi *abi, uint8_t first, uint8_t second, uint64_t *result)
{
	const struct xp_registers registers = at(0, 0);
	const struct xp_frame_state frame = {.abi = abi, .windows = &windows, .registers = &registers};
	const Dwarf_Op ops[] = {{.atom = DW_OP_consts, .number = (Dwarf_Word)-7},
				{.atom = DW_OP_lit2},
				{.atom = first},
				{.atom = second}};

	return xp_evaluate(&frame, ops, XP_COUNT(ops), result);
}

TEST(operations_are_as_dwarf_defines_them_at_both_word_sizes)
{
	static const struct {
		uint8_t atom;
		int64_t result;
	} cases[] = {
		{DW_OP_plus, -5}, {DW_OP_minus, -9}, {DW_OP_mul, -14}, {DW_OP_div, -3},	 {DW_OP_mod, 1},
		{DW_OP_and, 0},	  {DW_OP_or, -5},    {DW_OP_xor, -5},  {DW_OP_shl, -28}, {DW_OP_shra, -2},
		{DW_OP_lt, 1},	  {DW_OP_le, 1},     {DW_OP_gt, 0},    {DW_OP_ge, 0},	 {DW_OP_eq, 0},
		{DW_OP_ne, 1},	  {DW_OP_neg, -2},   {DW_OP_not, -3},  {DW_OP_abs, 2},	 {DW_OP_swap, -7},
		{DW_OP_over, -7}, {DW_OP_drop, -7},  {DW_OP_dup, 2},
	};
	uint64_t result;

	for (size_t i = 0; i < XP_COUNT(cases); i++) {
		assert_int_equal(evaluate(&xp_arch_x86_64.abi, cases[i].atom, DW_OP_nop, &result), XP_FOUND);
		assert_int_equal(result, cases[i].result);
		assert_int_equal(evaluate(&xp_arch_x86_64.abi_32bit, cases[i].atom, DW_OP_nop, &result), XP_FOUND);
		assert_int_equal(result, (uint32_t)cases[i].result);
	}
	assert_int_equal(evaluate(&xp_arch_x86_64.abi, DW_OP_lit0, DW_OP_div, &result), XP_SENSELESS);
	assert_int_equal(evaluate(&xp_arch_x86_64.abi, DW_OP_plus, DW_OP_plus, &result), XP_SENSELESS);
	assert_int_equal(evaluate(&xp_arch_x86_64.abi, DW_OP_deref, DW_OP_nop, &result), XP_NEEDS_MEMORY);
	assert_int_equal(evaluate(&xp_arch_x86_64.abi, DW_OP_breg3, DW_OP_nop, &result), XP_NEEDS_REGISTER);

	/* No pair of operations upsets the sanitizers, or runs for ever. */
	for (unsigned int pair = 0; pair <= UINT16_MAX; pair++)
		evaluate(&xp_arch_x86_64.abi, (uint8_t)pair, (uint8_t)(pair >> CHAR_BIT), &result);
}

static bool read_through_call(void *context, uint64_t address, uint64_t *word)
{
	return xp_read_word(context, address, word);
}

static struct xp_site walk_through(const struct xp_windows *memory, struct xp_registers registers, unsigned int depth)
{
	const struct xp_program_walk walk = {
		.arch = &xp_arch_x86_64,
		.cfi = cfi,
		.depth = depth,
		.find_code = find_code,
		.windows = memory,
		.registers = registers,
	};
	struct xp_site site = {0};

	xp_site_add(&site, XENOPROF_MODE_USER, registers.pc);
	xp_unwind_program(&walk, &site);
	return site;
}

/* A stack that is read through a call has no copy, and so no frame of it is taken for a plain one. */
TEST(plain_frames_change_no_walk)
{
	const uint8_t *const functions[] = {leaf,	  leaf,	      framed,	 framed, saves_rbx,
					    rbx_in_frame, cfa_in_rbx, outermost, bare};
	const struct xp_windows called = {.read = read_through_call, .context = &windows};
	unsigned short seed[3] = {1};
	unsigned int nr_deep = 0;

	for (int round = 0; round < 20000; round++) {
		for (size_t i = 0; i < WORDS; i++) {
			const long kind = nrand48(seed) % 32;

			copy.words[i] = kind ? in(functions[nrand48(seed) % XP_COUNT(functions)]) : 0;
			if (kind > 24)
				copy.words[i] = slot(i + nrand48(seed) % 8 - 2);
		}

		const struct xp_registers registers = at(in(functions[round % 6]), slot(nrand48(seed) % 8 - 2));
		const unsigned int depth = 1 + nrand48(seed) % 8;
		const struct xp_site slow = walk_through(&called, registers, depth);
		const struct xp_site quick = walk_through(&windows, registers, depth);

		assert_memory_equal(&quick, &slow, xp_site_size(&slow));
		nr_deep += slow.nr_frames > 4;
	}
	assert_true(nr_deep > 500);
}

TEST(the_table_of_rules_keeps_them_as_it_grows_and_has_a_bound)
{
	enum { MOST = 1 << 20 };
	struct xp_rule_table table = {0};

	for (uint64_t offset = 0; offset < MOST; offset++)
		xp_rule_table_add(&table, xp_rule_key(1, offset), ~offset);
	for (uint64_t offset = 0; offset < MOST; offset++)
		assert_true(xp_rule_slot(&table, xp_rule_key(1, offset))->rule == ~offset);
	assert_int_equal(xp_rule_slot(&table, xp_rule_key(2, 0))->key, 0);
	xp_rule_table_add(&table, xp_rule_key(2, 0), 7);
	assert_int_equal(xp_rule_slot(&table, xp_rule_key(2, 0))->rule, 7);
	assert_int_equal(table.nr_used, 1);
	xp_rule_table_free(&table);
}

#define ON_EMPTY_STACK(test) cmocka_unit_test_setup(test, clear_stack)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_EMPTY_STACK(a_plt_stub_is_unwound_before_and_after_its_push),
		ON_EMPTY_STACK(another_register_is_used_only_if_it_is_known),
		ON_EMPTY_STACK(a_callee_makes_a_register_known),
		ON_EMPTY_STACK(a_step_by_frame_pointer_loses_the_other_registers),
		ON_EMPTY_STACK(links_lead_on_beyond_the_copy),
		ON_EMPTY_STACK(a_chain_serves_where_it_agrees_and_while_frames_have_links),
		ON_EMPTY_STACK(plain_frames_change_no_walk),
		cmocka_unit_test(the_table_of_rules_keeps_them_as_it_grows_and_has_a_bound),
		ON_EMPTY_STACK(a_cut_has_its_reason),
		ON_EMPTY_STACK(the_start_of_a_function_ends_a_coroutine_but_is_never_guessed),
		ON_EMPTY_STACK(a_signal_frame_without_a_rule_is_told_by_its_content),
		ON_EMPTY_STACK(a_32bit_stack_has_words_of_4_bytes_up_to_its_window_s_end),
		ON_EMPTY_STACK(the_kernel_s_entry_gives_all_registers_and_the_word_size),
		ON_EMPTY_STACK(operations_are_as_dwarf_defines_them_at_both_word_sizes),
	};

	return cmocka_run_group_tests(tests, open_own_tables, close_own_tables);
}
