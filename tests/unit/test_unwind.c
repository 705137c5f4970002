// SPDX-License-Identifier: GPL-2.0-or-later
/* Stacks are unwound to the right callers, or else cut: by ORC tables, by frame pointers and by CFI. */
#include <inttypes.h>
#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include "unit.h"
#include "unwind/frame_pointer.h"
#include "unwind/unwind.h"

#define TEXT UINT64_C(0xffffffff81000000)
#define TABLES UINT64_C(0xffffffff82000000)
#define STACK UINT64_C(0xffffc90000004000)
#define XEN UINT64_C(0xffff82d040200000)
#define PROGRAM UINT64_C(0x401000)
#define USER_STACK UINT64_C(0x7ffd00000000)

enum { SELF = 0, GUEST = 3, PID = 77, WORDS = 64, FUNCTION_SIZE = 0x100 };

/* A window of a stack, as a sample has it. */
struct window {
	struct xenoprof_window header;
	uint64_t words[WORDS];
};

static struct window new_window(uint64_t address)
{
	return (struct window){.header = {.address = address, .size = WORDS * sizeof(uint64_t)}};
}

static struct xp_windows windows_in(const void *bytes, size_t size)
{
	return (struct xp_windows){.first = bytes, .end = (const uint8_t *)bytes + size};
}

/* The address of a word of the kernel's stack. */
static uint64_t slot(size_t index)
{
	return STACK + index * sizeof(uint64_t);
}

static void assert_registers(const struct xp_registers *found, struct xp_registers expected)
{
	assert_int_equal(found->pc, expected.pc);
	assert_int_equal(found->sp, expected.sp);
	assert_int_equal(found->fp, expected.fp);
	assert_int_equal(found->interrupted, expected.interrupted);
}

TEST(a_word_is_read_only_from_within_a_sound_window)
{
	struct window two[] = {new_window(STACK), new_window(USER_STACK)};
	struct xp_windows windows = windows_in(two, sizeof(two));
	static const uint32_t bad_sizes[] = {0, 4, 12, sizeof(two), UINT32_MAX - 7};
	uint64_t word = 0;

	two[0].words[WORDS - 1] = 1;
	two[1].words[0] = 2;
	assert_true(xp_read_word(&windows, slot(WORDS - 1), &word));
	assert_int_equal(word, 1);
	assert_true(xp_read_word(&windows, USER_STACK, &word));
	assert_int_equal(word, 2);
	assert_false(xp_read_word(&windows, STACK - 1, &word));
	assert_false(xp_read_word(&windows, slot(WORDS - 1) + 1, &word));

	for (size_t size = 0; size < sizeof(two); size++) {
		const struct xp_windows cut = windows_in(two, size);

		assert_false(xp_read_word(&cut, USER_STACK, &word));
	}
	for (size_t i = 0; i < XP_COUNT(bad_sizes); i++) {
		two[0].header.size = bad_sizes[i];
		assert_false(xp_read_word(&windows, STACK, &word));
		assert_false(xp_read_word(&windows, USER_STACK, &word));
	}
	assert_int_equal(word, 2);
}

/* ORC */

/* The numbers of Linux's asm/orc_types.h, with the types as they are since 6.4. */
enum { ORC_UNDEFINED = 0, ORC_PREV_SP = 1, ORC_BP = 4, ORC_SP = 5, ORC_R10 = 6, ORC_BP_INDIRECT = 8, ORC_SP_INDIRECT };
enum { UNDEFINED, END_OF_STACK, CALL, REGS, REGS_PARTIAL };
/* The words of struct pt_regs. */
enum { PT_BP = 4, PT_IP = 16, PT_SP = 19 };

/* The functions of a made-up kernel. Each has one entry. */
enum { LEAF, PUSHES_BP, FRAMED, REALIGNED, IRQ_STACK, SYSCALL, IRET, KTHREAD, NO_HINT, USES_R10, NR_FUNCTIONS };

static const struct orc_row {
	int sp_reg, sp_offset, bp_reg, bp_offset, type;
} orc_rows[NR_FUNCTIONS + 1] = {
	[LEAF] = {.sp_reg = ORC_SP, .sp_offset = 8, .type = CALL},
	[PUSHES_BP] = {.sp_reg = ORC_SP, .sp_offset = 32, .bp_reg = ORC_PREV_SP, .bp_offset = -16, .type = CALL},
	[FRAMED] = {.sp_reg = ORC_BP, .sp_offset = 16, .bp_reg = ORC_PREV_SP, .bp_offset = -16, .type = CALL},
	[REALIGNED] = {.sp_reg = ORC_BP_INDIRECT, .sp_offset = -8, .bp_reg = ORC_BP, .type = CALL},
	[IRQ_STACK] = {.sp_reg = ORC_SP_INDIRECT, .sp_offset = 16, .type = CALL},
	[SYSCALL] = {.sp_reg = ORC_SP, .type = REGS},
	[IRET] = {.sp_reg = ORC_SP, .sp_offset = 16, .type = REGS_PARTIAL},
	[KTHREAD] = {.type = END_OF_STACK},
	[NO_HINT] = {.type = UNDEFINED},
	[USES_R10] = {.sp_reg = ORC_R10, .type = CALL},
};

static uint64_t start_of(int function)
{
	return TEXT + (uint64_t)function * FUNCTION_SIZE;
}

static uint64_t inside(int function)
{
	return start_of(function) + FUNCTION_SIZE / 2;
}

/* The kernels whose tables differ. */
enum linux_version { LINUX_4_19, LINUX_6_3, LINUX_6_4, LINUX_7_1, NR_VERSIONS };

/* Before 6.4 the types began with the call, and a bit behind their two marked the end. 6.3 put another before it. */
static int old_type_bits(int type, enum linux_version version)
{
	if (type >= CALL)
		return (type - CALL) | (version == LINUX_6_3 && type >= REGS) << 2;
	return type == END_OF_STACK ? 1 << (version == LINUX_6_3 ? 3 : 2) : 0;
}

static int register_number(int reg, enum linux_version version)
{
	static const int since_7_1[] = {[ORC_PREV_SP] = 8, [ORC_BP] = 4,	   [ORC_SP] = 3,
					[ORC_R10] = 6,	   [ORC_BP_INDIRECT] = 10, [ORC_SP_INDIRECT] = 9};

	return version == LINUX_7_1 ? since_7_1[reg] : reg;
}

/* Since 6.4 a bit behind the type's three marks a frame that was interrupted. */
static int new_type_bits(int type)
{
	return type >= REGS ? type | 1 << 3 : type;
}

static struct xp_orc make_orc(enum linux_version version)
{
	struct xp_orc orc = {.ips_address = TABLES};

	for (int i = 0; i <= NR_FUNCTIONS; i++) {
		const struct orc_row *row = &orc_rows[i];
		const int32_t ip = (int32_t)(start_of(i) - (TABLES + orc.ips.size));
		const struct {
			int16_t sp_offset, bp_offset;
			uint8_t regs, type;
		} entry = {
			.sp_offset = (int16_t)row->sp_offset,
			.bp_offset = (int16_t)row->bp_offset,
			.regs = (uint8_t)(register_number(row->sp_reg, version) | register_number(row->bp_reg, version)
											  << 4),
			.type = (uint8_t)(version >= LINUX_6_4 ? new_type_bits(row->type)
							       : old_type_bits(row->type, version)),
		};

		xp_put(&orc.ips, &ip, sizeof(ip));
		xp_put(&orc.entries, &entry, sizeof(entry));
	}
	return orc;
}

/* Each word of this stack holds the address of the word 8 further on, so a result shows where it was read. */
static struct window numbered_stack(void)
{
	struct window stack = new_window(STACK);

	for (size_t i = 0; i < WORDS; i++)
		stack.words[i] = slot(i + 8);
	return stack;
}

static uint64_t word_at(size_t index)
{
	return slot(index + 8);
}

TEST(each_kind_of_orc_entry_finds_its_caller_in_every_format)
{
	enum { SP = 2, FP = 10 };
	const uint64_t slide = 0x1e00000;
	const struct window stack = numbered_stack();
	const struct xp_windows windows = windows_in(&stack, sizeof(stack));
	const struct xp_registers callers[] = {
		[LEAF] = {.pc = word_at(SP), .sp = slot(SP + 1), .fp = slot(FP)},
		[PUSHES_BP] = {.pc = word_at(SP + 3), .sp = slot(SP + 4), .fp = word_at(SP + 2)},
		[FRAMED] = {.pc = word_at(FP + 1), .sp = slot(FP + 2), .fp = word_at(FP)},
		[REALIGNED] = {.pc = word_at(FP - 1 + 8 - 1), .sp = word_at(FP - 1), .fp = word_at(FP)},
		[IRQ_STACK] = {.pc = word_at(SP + 8 + 1), .sp = word_at(SP) + 16, .fp = slot(FP)},
		[SYSCALL] = {.pc = word_at(SP + PT_IP),
			     .sp = word_at(SP + PT_SP),
			     .fp = word_at(SP + PT_BP),
			     .interrupted = true},
		[IRET] = {.pc = word_at(SP + 2), .sp = word_at(SP + 5), .fp = slot(FP), .interrupted = true},
	};

	for (enum linux_version version = 0; version < NR_VERSIONS; version++) {
		struct xp_orc orc = make_orc(version);

		assert_true(xp_orc_prepare(&orc));
		for (int i = 0; i < (int)XP_COUNT(callers); i++) {
			struct xp_registers registers = {.pc = inside(i) + slide, .sp = slot(SP), .fp = slot(FP)};

			assert_int_equal(xp_orc_step(&orc, slide, &windows, &registers), XP_STEP_CALLER);
			assert_registers(&registers, callers[i]);
		}
		xp_orc_free(&orc);
	}
}

static enum xp_step orc_outcome(const struct xp_orc *orc, uint64_t pc, bool interrupted, uint64_t sp)
{
	const struct window stack = numbered_stack();
	const struct xp_windows windows = windows_in(&stack, sizeof(stack));
	struct xp_registers registers = {.pc = pc, .sp = sp, .interrupted = interrupted};

	return xp_orc_step(orc, 0, &windows, &registers);
}

TEST(orc_tells_the_end_of_a_stack_from_a_walk_that_is_stuck)
{
	for (enum linux_version version = 0; version < NR_VERSIONS; version++) {
		struct xp_orc orc = make_orc(version);

		assert_true(xp_orc_prepare(&orc));
		assert_int_equal(orc_outcome(&orc, inside(KTHREAD), false, STACK), XP_STEP_OUTERMOST);
		assert_int_equal(orc_outcome(&orc, inside(NO_HINT), false, STACK), XP_STEP_STUCK);
		assert_int_equal(orc_outcome(&orc, inside(USES_R10), false, STACK), XP_STEP_STUCK);
		assert_int_equal(orc_outcome(&orc, TEXT - 1, true, STACK), XP_STEP_NO_RULE);
		assert_int_equal(orc_outcome(&orc, start_of(NR_FUNCTIONS), true, STACK), XP_STEP_NO_RULE);

		/* A call that ends a function returns to the first byte of the next. */
		assert_int_equal(orc_outcome(&orc, start_of(NO_HINT), false, STACK), XP_STEP_OUTERMOST);
		assert_int_equal(orc_outcome(&orc, start_of(NO_HINT), true, STACK), XP_STEP_STUCK);

		/* The window ends just behind, or just before, the last word that is needed. */
		assert_int_equal(orc_outcome(&orc, inside(SYSCALL), true, slot(WORDS - PT_SP - 1)), XP_STEP_CALLER);
		assert_int_equal(orc_outcome(&orc, inside(SYSCALL), true, slot(WORDS - PT_SP)), XP_STEP_STUCK);
		assert_int_equal(orc_outcome(&orc, inside(LEAF), true, slot(WORDS)), XP_STEP_STUCK);
		xp_orc_free(&orc);
	}
}

TEST(orc_tables_end_where_they_are_cut_or_out_of_order)
{
	struct xp_orc orc = make_orc(LINUX_6_4);
	const int32_t backwards = INT32_MIN;

	memcpy(orc.ips.data + sizeof(backwards) * SYSCALL, &backwards, sizeof(backwards));
	assert_true(xp_orc_prepare(&orc));
	assert_int_equal(orc.count, SYSCALL);
	orc.entries.size = 3 * XP_ORC_ENTRY_SIZE - 1;
	assert_true(xp_orc_prepare(&orc));
	assert_int_equal(orc.count, 2);
	orc.ips.size = XP_ORC_IP_SIZE;
	assert_false(xp_orc_prepare(&orc));
	xp_orc_free(&orc);
}

TEST(the_tables_in_the_file_of_an_old_kernel_are_sorted_first)
{
	struct xp_orc sorted = make_orc(LINUX_4_19);
	struct xp_orc orc = {.ips_address = TABLES, .may_be_unsorted = true};
	const uint8_t end_of_an_object[XP_ORC_ENTRY_SIZE] = {0};

	for (int i = NR_FUNCTIONS; i >= 0; i--) {
		const int32_t ips[] = {(int32_t)(start_of(i) - (TABLES + orc.ips.size)),
				       (int32_t)(start_of(i) - (TABLES + orc.ips.size + XP_ORC_IP_SIZE))};

		xp_put(&orc.ips, ips, sizeof(ips));
		xp_put(&orc.entries, sorted.entries.data + (size_t)i * XP_ORC_ENTRY_SIZE, XP_ORC_ENTRY_SIZE);
		xp_put(&orc.entries, end_of_an_object, sizeof(end_of_an_object));
	}
	assert_true(xp_orc_prepare(&orc) && xp_orc_prepare(&sorted));
	for (int i = 0; i < NR_FUNCTIONS; i++)
		assert_int_equal(orc_outcome(&orc, inside(i), true, STACK),
				 orc_outcome(&sorted, inside(i), true, STACK));
	xp_orc_free(&orc);
	xp_orc_free(&sorted);
}

/* Frame pointers */

static enum xp_step frame_pointer_outcome(uint64_t sp, uint64_t fp, bool interrupted)
{
	const struct window stack = numbered_stack();
	const struct xp_windows windows = windows_in(&stack, sizeof(stack));
	struct xp_registers registers = {.sp = sp, .fp = fp, .interrupted = interrupted};

	return xp_frame_pointer_step(&xp_arch_x86_64, &windows, &registers);
}

TEST(frame_pointers_lead_only_up_the_stack)
{
	const struct window stack = numbered_stack();
	const struct xp_windows windows = windows_in(&stack, sizeof(stack));
	struct xp_registers registers = {.sp = slot(1), .fp = slot(4), .interrupted = true};

	assert_int_equal(xp_frame_pointer_step(&xp_arch_x86_64, &windows, &registers), XP_STEP_CALLER);
	assert_registers(&registers, (struct xp_registers){.pc = word_at(5), .sp = slot(6), .fp = word_at(4)});

	assert_int_equal(frame_pointer_outcome(STACK, 0, false), XP_STEP_OUTERMOST);
	assert_int_equal(frame_pointer_outcome(STACK, 0, true), XP_STEP_STUCK);
	assert_int_equal(frame_pointer_outcome(slot(5), slot(4), false), XP_STEP_STUCK);
	assert_int_equal(frame_pointer_outcome(STACK, slot(4) + 1, false), XP_STEP_STUCK);
	assert_int_equal(frame_pointer_outcome(STACK, slot(WORDS - 1), false), XP_STEP_STUCK);
}

/* Whole samples */

/* A sample in Xen, during a hypercall that a guest's kernel makes for a system call. */
struct record {
	struct xenoprof_sample sample;
	uint64_t xen_frames[2];
	struct xenoprof_guest_state state;
	struct window kernel, user;
};

static struct xp_host host;
static struct xp_unwinder *unwinder;
static struct xp_raw_notice last_notice;

static void take_notice(void *context, const struct xp_raw_notice *notice)
{
	(void)context;
	last_notice = *notice;
}

static int set_up(void **state)
{
	struct xp_orc orc = make_orc(LINUX_6_4);

	(void)state;
	host = (struct xp_host){.depth = XP_DEFAULT_DEPTH};
	last_notice = (struct xp_raw_notice){0};
	unwinder = xp_unwinder_new(&host, (struct xp_notifier){.take = take_notice}, SELF, NULL, NULL);
	xp_unwinder_add_guest_orc(unwinder, GUEST, &orc);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	xp_unwinder_free(unwinder);
	xp_host_free(&host);
	return 0;
}

/* An address that was interrupted is stored as one more, since readers take every caller for a return address. */
static const uint64_t whole_stack[] = {
	XEN,
	XEN + 0x10,
	XEN + 0x20,
	TEXT + (uint64_t)LEAF *FUNCTION_SIZE + 1,
	TEXT + (uint64_t)SYSCALL *FUNCTION_SIZE + 5,
	PROGRAM + 1,
	PROGRAM + 0x50,
	PROGRAM + 0x90,
};

static struct record make_record(void)
{
	struct record record = {
		.sample = {.record.size = sizeof(record), .flags = XENOPROF_SAMPLE_GUEST, .nr_frames = 2, .pc = XEN},
		.xen_frames = {XEN + 0x10, XEN + 0x20},
		.state = {.pc = start_of(LEAF), .sp = STACK, .mode = XENOPROF_MODE_KERNEL, .nr_windows = 2},
		.kernel = new_window(STACK),
		.user = new_window(USER_STACK),
	};

	record.kernel.words[0] = start_of(SYSCALL) + 5;
	record.kernel.words[1 + PT_IP] = PROGRAM;
	record.kernel.words[1 + PT_SP] = USER_STACK;
	record.kernel.words[1 + PT_BP] = USER_STACK + 16;
	record.user.words[2] = USER_STACK + 48;
	record.user.words[3] = PROGRAM + 0x50;
	record.user.words[7] = PROGRAM + 0x90;
	return record;
}

/* From a copy of just the record's size, so that the sanitizer sees any read beyond it. */
static struct xp_site unwind(const struct record *record, uint16_t domain)
{
	struct xenoprof_sample *copy = xp_alloc(record->sample.record.size);
	struct xp_site site = {.domain = domain, .mode = XENOPROF_MODE_XEN};

	memcpy(copy, record, record->sample.record.size);
	xp_site_add(&site, XENOPROF_MODE_XEN, copy->pc);
	xp_unwind(unwinder, copy, &site);
	free(copy);
	return site;
}

static void assert_first_frames(struct xp_site site, size_t count, unsigned int flags)
{
	assert_int_equal(site.nr_frames, count);
	assert_memory_equal(site.frames, whole_stack, count * sizeof(*whole_stack));
	assert_int_equal(site.flags, flags);
}

TEST(a_stack_goes_from_xen_through_the_kernel_into_the_program)
{
	const struct record record = make_record();
	const struct xp_site site = unwind(&record, GUEST);

	assert_first_frames(site, XP_COUNT(whole_stack), XP_STACK_GUESSED);
	assert_int_equal(site.nr_xen, 3);
	assert_int_equal(site.nr_kernel, 2);
}

TEST(a_stack_is_cut_at_the_depth_and_where_its_record_ends)
{
	struct record record = make_record();

	for (host.depth = 0; host.depth < XP_COUNT(whole_stack) - 1; host.depth++) {
		const unsigned int guessed = host.depth >= 5 ? XP_STACK_GUESSED : 0;

		assert_first_frames(unwind(&record, GUEST), host.depth + 1, XP_STACK_CUT | guessed);
	}
	record.sample.record.size = sizeof(record) - 8;
	assert_first_frames(unwind(&record, GUEST), 6, XP_STACK_CUT | XP_STACK_GUESSED);
	record.sample.record.size = offsetof(struct record, user) - 8;
	assert_first_frames(unwind(&record, GUEST), 4, XP_STACK_CUT);
	record.sample.record.size = offsetof(struct record, kernel) - 8;
	assert_first_frames(unwind(&record, GUEST), 3, XP_STACK_CUT);
}

TEST(a_stack_is_not_joined_across_what_xen_could_not_see)
{
	struct record record = make_record();

	record.sample.flags = XENOPROF_SAMPLE_GUEST | XENOPROF_SAMPLE_UNJOINED;
	assert_first_frames(unwind(&record, GUEST), 3, XP_STACK_UNJOINED);

	record.sample.flags = XENOPROF_SAMPLE_GUEST | XENOPROF_SAMPLE_XEN_CUT;

	const struct xp_site site = unwind(&record, GUEST);

	assert_int_equal(site.nr_xen, 4);
	assert_int_equal(site.frames[3], 0);
	assert_int_equal(site.frames[4], whole_stack[3]);
}

TEST(a_guessed_caller_must_look_like_code)
{
	static const uint64_t not_code[] = {0x10, USER_STACK + 0x1000, USER_STACK - 0x1000, TEXT};
	struct record record = make_record();

	for (size_t i = 0; i < XP_COUNT(not_code); i++) {
		record.user.words[7] = not_code[i];
		assert_first_frames(unwind(&record, GUEST), 7, XP_STACK_CUT | XP_STACK_GUESSED);
	}
}

TEST(a_kernel_without_tables_is_not_guessed_at)
{
	const struct record record = make_record();

	assert_first_frames(unwind(&record, GUEST + 1), 4, XP_STACK_CUT);
	assert_int_equal(last_notice.kind, XP_NOTICE_UNWIND_TABLES_MISSING);
	assert_int_equal(last_notice.domain, GUEST + 1);
}

TEST(orc_tables_in_an_unknown_format_give_no_caller_and_a_notice)
{
	const struct record record = make_record();
	struct xp_orc orc = make_orc(LINUX_6_4);

	for (size_t at = 4; at < orc.entries.size; at += XP_ORC_ENTRY_SIZE)
		orc.entries.data[at] += 2;
	xp_unwinder_add_guest_orc(unwinder, GUEST + 1, &orc);
	assert_first_frames(unwind(&record, GUEST + 1), 4, XP_STACK_CUT);
	assert_int_equal(last_notice.kind, XP_NOTICE_UNWIND_TABLES_MISSING);
}

/* A running Linux, with that function of its own unwinder. */
static void add_linux(uint16_t domain, const char *function)
{
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_KERNEL_LIVE, "vmlinux");

	table->domain = domain;
	table->id = domain;
	xp_symtab_add(table, TEXT, FUNCTION_SIZE, XP_GLOBAL, "unwind_next_frame", NULL);
	xp_symtab_add(table, TEXT + FUNCTION_SIZE, FUNCTION_SIZE, XP_LOCAL, function, NULL);
	xp_symtab_finish(table);
	xp_host_add_symtab(&host, table);
}

TEST(linux_on_arm_has_only_frame_records_so_they_are_no_guess)
{
	struct record record = make_record();

	host.flags = XP_HOST_ARM64;
	xp_unwinder_free(unwinder);
	unwinder = xp_unwinder_new(&host, (struct xp_notifier){.take = take_notice}, SELF, NULL, NULL);
	memset(record.kernel.words, 0, sizeof(record.kernel.words));
	record.state.fp = slot(2);
	record.kernel.words[3] = inside(SYSCALL);

	const struct xp_site site = unwind(&record, GUEST);

	assert_int_equal(site.frames[4], inside(SYSCALL));
	assert_false(site.flags & XP_STACK_GUESSED);
}

TEST(a_linux_with_frame_pointers_is_unwound_through_an_interrupt_and_a_module_into_its_program)
{
	enum { SYSCALL_FRAME = 2, SYSCALL_REGS = 4, IRQ_FRAME = 30, IRQ_REGS = 32, USER_CS = 0x33 };
	const uint64_t module = UINT64_C(0xffffffffc0001000);
	const uint64_t expected[] = {start_of(LEAF) + 1, inside(IRET),	 module + 1,	inside(SYSCALL),
				     PROGRAM + 1,	 PROGRAM + 0x50, PROGRAM + 0x90};
	struct record record = make_record();
	uint64_t *words = record.kernel.words;

	/* The interrupt's stack lies above the task's. */
	record.state.fp = slot(IRQ_FRAME);
	memset(words, 0, sizeof(record.kernel.words));
	words[IRQ_FRAME] = slot(IRQ_REGS) + 1;
	words[IRQ_FRAME + 1] = inside(IRET);
	words[IRQ_REGS + PT_IP] = module;
	words[IRQ_REGS + PT_SP] = STACK;
	words[IRQ_REGS + PT_BP] = slot(SYSCALL_FRAME);
	words[SYSCALL_FRAME + 1] = inside(SYSCALL);
	words[SYSCALL_REGS + PT_IP] = PROGRAM;
	words[SYSCALL_REGS + PT_IP + 1] = USER_CS;
	words[SYSCALL_REGS + PT_SP] = USER_STACK;
	words[SYSCALL_REGS + PT_BP] = USER_STACK + 16;

	add_linux(SELF, "update_stack_state");
	add_linux(GUEST + 1, "update_stack_state");
	add_linux(GUEST + 2, "orc_find");
	xp_unwinder_free(unwinder);
	unwinder = xp_unwinder_new(&host, (struct xp_notifier){.take = take_notice}, SELF, &(struct xp_orc_location){0},
				   NULL);
	for (int domain = SELF; domain <= GUEST + 1; domain += GUEST + 1) {
		const struct xp_site site = unwind(&record, (uint16_t)domain);

		assert_int_equal(site.flags, XP_STACK_GUESSED);
		assert_int_equal(site.nr_frames, 3 + XP_COUNT(expected));
		assert_memory_equal(site.frames + 3, expected, sizeof(expected));
	}
	assert_first_frames(unwind(&record, GUEST + 2), 4, XP_STACK_CUT);
}

/* The guest stands at that place in its hypercall page, with so many words above its return address. */
static struct xp_site unwind_stub(unsigned int type, uint64_t offset, size_t pushed)
{
	const struct xp_fact domain = {.kind = XP_FACT_DOMAIN, .domain = {.id = GUEST, .type = type}, .texts = {""}};
	struct record record = make_record();
	uint64_t *words = record.kernel.words;

	assert_true(xp_host_apply(&host, &domain));
	record.state.pc = start_of(LEAF) + offset;
	memmove(words + pushed, words, (WORDS - pushed) * sizeof(*words));
	memset(words, 0, pushed * sizeof(*words));
	return unwind(&record, GUEST);
}

TEST(a_hypercall_page_is_unwound_as_xen_wrote_it_whatever_the_tables_say)
{
	enum { PV = XENOPROF_TYPE_PV, HVM = XENOPROF_TYPE_HVM, STUB = 32, IRET_STUB = 23 * STUB };
	static const unsigned int known[][3] = {
		{0, STUB + 10, 2}, {PV, 0, 0},	{PV, 1, 1},  {PV, 3, 2},  {PV, 8, 2},  {PV, 10, 2},
		{PV, 12, 1},	   {PV, 13, 0}, {HVM, 0, 0}, {HVM, 5, 0}, {HVM, 8, 0},
	};
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_KERNEL_LIVE, "vmlinux");

	table->domain = GUEST;
	xp_symtab_add(table, TEXT, STUB, XP_GLOBAL, "hypercall_page", NULL);
	xp_symtab_finish(table);
	xp_host_add_symtab(&host, table);

	assert_int_equal(unwind_stub(0, 8, 0).flags, XP_STACK_CUT);
	for (size_t i = 0; i < XP_COUNT(known); i++) {
		const struct xp_site site = unwind_stub(known[i][0], known[i][1], known[i][2]);

		assert_int_equal(site.nr_frames, XP_COUNT(whole_stack));
		assert_memory_equal(site.frames + 4, whole_stack + 4, sizeof(whole_stack) - 4 * sizeof(*whole_stack));
	}
	assert_int_equal(unwind_stub(PV, 2, 0).flags, XP_STACK_CUT);
	assert_int_equal(unwind_stub(PV, IRET_STUB, 0).flags, XP_STACK_CUT);
}

TEST(hostile_stacks_end_within_the_depth)
{
	unsigned short seed[3] = {12};
	int nr_deepest = 0;

	host.depth = 12;
	for (int trial = 0; trial < 5000; trial++) {
		struct record record = make_record();

		/* Words that lead on, to code or to the stack, make long walks and loops. */
		for (size_t i = 0; i < WORDS; i++) {
			const uint64_t choices[] = {
				inside((int)(nrand48(seed) % KTHREAD)),
				inside(LEAF),
				slot((size_t)nrand48(seed) % WORDS),
			};

			record.kernel.words[i] = choices[(size_t)nrand48(seed) % XP_COUNT(choices)];
		}
		if (trial % 2)
			((uint8_t *)&record.kernel.header)[nrand48(seed) % 12] = (uint8_t)nrand48(seed);

		const struct xp_site site = unwind(&record, GUEST);

		assert_in_range(site.nr_frames, 4, host.depth + 1);
		assert_true(site.flags & XP_STACK_CUT);
		if (site.nr_frames > host.depth)
			nr_deepest++;
	}
	assert_true(nr_deepest > 0);
}

/* CFI, on this program's own stack */

/* A walk of a thread's stack while it stands still, and what the compiler says of its callers. */
struct own_walk {
	uint64_t callers[3];
	uint64_t low, high; /* the part of the stack that can be read */
	size_t window_size;
	struct xp_site site;
};

static void describe_own_process(bool has_true_identities)
{
	const struct xp_fact task = {
		.kind = XP_FACT_TASK, .task = {.pid = PID, .change = XP_TASK_SEEN}, .texts = {"test"}};
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[PATH_MAX + 128];

	assert_true(xp_processes_apply(&host.processes, &task));
	while (fgets(line, sizeof(line), maps)) {
		struct xp_fact fact = {.kind = XP_FACT_MAPPING, .mapping.pid = PID};
		char identity[XP_IDENTITY_SIZE] = "0123";
		char *path = strchr(line, '/');

		if (!path || sscanf(line, "%" SCNx64 "-%" SCNx64 " r-xp %" SCNx64, &fact.mapping.start,
				    &fact.mapping.end, &fact.mapping.offset) != 3)
			continue;
		path[strcspn(path, "\n")] = 0;

		const int fd = xp_image_open(NULL, path, NULL);

		assert_true(fd >= 0);
		if (has_true_identities)
			xp_image_identity(fd, identity);
		close(fd);
		fact.texts[0] = path;
		fact.texts[1] = identity;
		assert_true(xp_processes_apply(&host.processes, &fact));
	}
	fclose(maps);
}

__attribute__((no_sanitize("address"))) static bool read_own_word(void *context, uint64_t address, uint64_t *word)
{
	const struct own_walk *walk = context;

	if (address < walk->low || address > walk->high - sizeof(*word) || address % sizeof(*word))
		return false;
	*word = *(const uint64_t *)address;
	return true;
}

/* Code behind a call keeps the compiler from making that a jump. */
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")

__attribute__((noinline)) static void innermost(struct own_walk *walk)
{
	const struct xp_windows windows = {.read = read_own_word, .context = walk};
	ucontext_t context;

	walk->callers[0] = (uint64_t)__builtin_return_address(0);
	getcontext(&context);

	const struct xp_registers registers = {
		.pc = (uint64_t)context.uc_mcontext.gregs[REG_RIP],
		.sp = (uint64_t)context.uc_mcontext.gregs[REG_RSP],
		.fp = (uint64_t)context.uc_mcontext.gregs[REG_RBP],
	};

	walk->low = registers.sp;
	if (walk->window_size)
		walk->high = walk->low + walk->window_size;
	walk->site = (struct xp_site){.pid = PID, .flags = XP_HAS_TASK};
	xp_site_add(&walk->site, XENOPROF_MODE_USER, registers.pc);
	xp_unwind_from(unwinder, &registers, &windows, 1, &walk->site);
	KEEP_FRAME();
}

enum { BIG_FRAME = 16384 };

/* Its frame has no fixed size, so its rule must count from the frame pointer. */
__attribute__((noinline)) static void with_alloca(struct own_walk *walk)
{
	static volatile size_t size = BIG_FRAME;
	volatile char *room = __builtin_alloca(size);

	room[0] = 0;
	walk->callers[1] = (uint64_t)__builtin_return_address(0);
	innermost(walk);
	KEEP_FRAME();
}

__attribute__((noinline)) static int compare_and_walk(const void *a, const void *b, void *context)
{
	struct own_walk *walk = context;

	(void)a, (void)b;
	walk->callers[2] = (uint64_t)__builtin_return_address(0);
	with_alloca(walk);
	KEEP_FRAME();
	return 0;
}

/* By way of libc's sorting code, so that the stack goes through a library and back. */
static void *walk_thread(void *context)
{
	struct own_walk *walk = context;
	int pair[2] = {0};
	pthread_attr_t attributes;
	void *stack;
	size_t size;

	pthread_getattr_np(pthread_self(), &attributes);
	pthread_attr_getstack(&attributes, &stack, &size);
	pthread_attr_destroy(&attributes);
	walk->high = (uint64_t)stack + size;
	qsort_r(pair, XP_COUNT(pair), sizeof(*pair), compare_and_walk, walk);
	return NULL;
}

static struct own_walk walk_own_stack(size_t window_size)
{
	struct own_walk walk = {.window_size = window_size};
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, walk_thread, &walk), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
	return walk;
}

TEST(cfi_finds_the_callers_that_the_compiler_knows)
{
	describe_own_process(true);

	/* The second time its rules come from the cache. */
	for (int i = 0; i < 2; i++) {
		const struct own_walk walk = walk_own_stack(0);

		assert_memory_equal(&walk.site.frames[1], walk.callers, sizeof(walk.callers));
		/* Neither guessed nor cut: it has come to the thread's first function. */
		assert_int_equal(walk.site.flags, XP_HAS_TASK);
		assert_in_range(walk.site.nr_frames, 7, 16);
	}
}

TEST(cfi_stops_at_the_end_of_its_window)
{
	describe_own_process(true);

	const struct own_walk walk = walk_own_stack(BIG_FRAME);

	assert_int_equal(walk.site.nr_frames, 2);
	assert_int_equal(walk.site.frames[1], walk.callers[0]);
	assert_int_equal(walk.site.flags, XP_HAS_TASK | XP_STACK_CUT);
}

TEST(cfi_is_not_taken_from_a_file_of_another_build)
{
	describe_own_process(false);
	assert_true(walk_own_stack(0).site.flags & XP_STACK_GUESSED);
}

#define WITH_UNWINDER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_word_is_read_only_from_within_a_sound_window),
		cmocka_unit_test(each_kind_of_orc_entry_finds_its_caller_in_every_format),
		cmocka_unit_test(orc_tells_the_end_of_a_stack_from_a_walk_that_is_stuck),
		cmocka_unit_test(orc_tables_end_where_they_are_cut_or_out_of_order),
		cmocka_unit_test(the_tables_in_the_file_of_an_old_kernel_are_sorted_first),
		cmocka_unit_test(frame_pointers_lead_only_up_the_stack),
		WITH_UNWINDER(a_stack_goes_from_xen_through_the_kernel_into_the_program),
		WITH_UNWINDER(a_stack_is_cut_at_the_depth_and_where_its_record_ends),
		WITH_UNWINDER(a_stack_is_not_joined_across_what_xen_could_not_see),
		WITH_UNWINDER(a_guessed_caller_must_look_like_code),
		WITH_UNWINDER(a_kernel_without_tables_is_not_guessed_at),
		WITH_UNWINDER(orc_tables_in_an_unknown_format_give_no_caller_and_a_notice),
		WITH_UNWINDER(linux_on_arm_has_only_frame_records_so_they_are_no_guess),
		WITH_UNWINDER(
			a_linux_with_frame_pointers_is_unwound_through_an_interrupt_and_a_module_into_its_program),
		WITH_UNWINDER(a_hypercall_page_is_unwound_as_xen_wrote_it_whatever_the_tables_say),
		WITH_UNWINDER(hostile_stacks_end_within_the_depth),
		WITH_UNWINDER(cfi_finds_the_callers_that_the_compiler_knows),
		WITH_UNWINDER(cfi_stops_at_the_end_of_its_window),
		WITH_UNWINDER(cfi_is_not_taken_from_a_file_of_another_build),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
