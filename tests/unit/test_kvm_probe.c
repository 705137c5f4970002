// SPDX-License-Identifier: GPL-2.0-or-later
/* The probe's real source, built for this machine, and the recorder's reading of memory, on a made-up guest. */
#include <unistd.h>

#include "source/kvm/memory.h"
#include "unit.h"
#include "unwind/record.h"

#define HIGH UINT64_C(0x100000000)
#define PER_CPU UINT64_C(0xffff888000001000)
#define TASK UINT64_C(0xffff888000002000)
#define TEXT UINT64_C(0xffffffff81000000)
#define IRQ_STACK UINT64_C(0xffffc90000003000)
#define TASK_STACK UINT64_C(0xffffc90000013000)
#define CODE UINT64_C(0x401000)
#define LIBRARY UINT64_C(0x7f0000001000)
#define HEAP UINT64_C(0x2000000)
#define USER_STACK UINT64_C(0x7ffc00001000)

enum { HALF = 1 << 20, WRITABLE = 2, USER = 4, CACHE_DISABLED = 0x10 };

/* Half of its RAM lies at 0, and half above the hole. The page between them is the process's own. */
static struct {
	uint8_t low[HALF], own[XP_PAGE_SIZE], high[HALF];
} ram;

static bool is_within(const void *address, size_t size, const uint8_t *half)
{
	return (uintptr_t)address - (uintptr_t)half <= HALF - size;
}

/* What BPF's headers would give. */
#define __noinline static /* NOLINT(bugprone-reserved-identifier) */
#define barrier_var(variable) ((void)0)
static long bpf_probe_read_user(void *out, uint32_t size, const void *address)
{
	assert_true(is_within(address, size, ram.low) || is_within(address, size, ram.high));
	memcpy(out, address, size);
	return 0;
}

#include "source/kvm/bpf/sample.h"

static struct work work;
static struct xp_kvm_orders orders;
static unsigned int nr_levels;
static uint64_t top, next_frame;

static uint64_t *at(uint64_t physical)
{
	return (void *)(physical >= HIGH ? ram.high + (physical - HIGH) : ram.low + physical);
}

/* From both halves in turn. */
static uint64_t new_frame(void)
{
	next_frame++;
	return (next_frame % 2 ? HIGH : 0) + (0xa0 + next_frame / 2) * PAGE;
}

/* Returns the page's words. */
static uint64_t *map(uint64_t address, uint64_t flags)
{
	uint64_t table = top;

	for (unsigned int level = nr_levels; level; level--) {
		uint64_t *entry = at(table) + (address >> (PAGE_BITS + LEVEL_BITS * (level - 1))) % 512;

		if (!*entry)
			*entry = new_frame() | ENTRY_PRESENT | (level == 1 ? flags : WRITABLE | USER);
		table = *entry & ENTRY_ADDRESS;
	}
	return at(table);
}

static void make_guest(unsigned int levels)
{
	memset(&ram, 0, sizeof(ram));
	memset(&work, 0xee, sizeof(work));
	nr_levels = levels;
	next_frame = 0;
	top = 0x9c000;
	orders = (struct xp_kvm_orders){
		.nr_slots = 2,
		.slots = {{.start = 0, .size = HALF, .host_address = (uintptr_t)ram.low},
			  {.start = HIGH, .size = HALF, .host_address = (uintptr_t)ram.high}},
	};
	work.record.state = (struct xp_kvm_state){
		.page_table = top,
		.flags = XP_KVM_HAS_REGISTERS | XP_KVM_LONG_MODE | (levels == 5 ? XP_KVM_FIVE_LEVELS : 0),
	};
	work.place = (struct place){.pc = TEXT, .per_cpu_base = PER_CPU};
}

static void order_reads(void)
{
	orders.list_id = 2;
	orders.nr_reads = 4;
	orders.reads[0] = (struct xenoprof_read){.base = XENOPROF_BASE_CPU, .offset = 8, .size = 8};
	orders.reads[1] = (struct xenoprof_read){.base = 0, .offset = PAGE - 4, .size = 9};
	orders.reads[2] = (struct xenoprof_read){.base = 0, .offset = 8UL * PAGE, .size = 8};
	orders.reads[3] = (struct xenoprof_read){.base = 0, .size = 8, .flags = XENOPROF_READ_ADDRESS};
}

static const struct xenoprof_findings *findings(void)
{
	assert_int_not_equal(work.record.findings_size, 0);
	return (const void *)(work.data + work.record.windows_size);
}

static bool has_stack_word(uint64_t address, uint64_t wanted)
{
	const struct xp_windows windows = {.first = work.data, .end = work.data + work.record.windows_size};
	uint64_t word;

	return xp_read_word(&windows, address, &word) && word == wanted;
}

TEST(reads_cross_pages_and_the_hole_with_four_levels_and_with_five)
{
	for (unsigned int levels = 4; levels <= 5; levels++) {
		make_guest(levels);
		order_reads();
		map(PER_CPU, 0)[1] = TASK;
		memcpy((char *)map(TASK, 0) + PAGE - 4, "work", 4);
		memcpy(map(TASK + PAGE, 0), "loads of", 8);
		fill_record(&work, &orders);

		const uint64_t *words = (const void *)(findings() + 1);

		assert_true(findings()->id == 2 && findings()->failed == 1U << 2 && findings()->nr_words == 4);
		assert_int_equal(words[0], TASK);
		assert_memory_equal(words + 1, "workloads\0\0\0\0\0\0", 16);
		assert_ptr_equal(at(words[3]), map(TASK, 0));
		assert_int_equal(work.record.findings_size, xp_findings_size(findings()));
	}
}

TEST(without_registers_the_kernels_own_table_serves_and_there_is_no_stack)
{
	make_guest(4);
	order_reads();
	map(PER_CPU, 0)[1] = TASK;
	work.record.state.flags = XP_KVM_LONG_MODE;
	orders.wants_stacks = true;
	fill_record(&work, &orders);
	assert_true(findings()->failed & 1);

	orders.kernel_table = top;
	fill_record(&work, &orders);
	assert_false(findings()->failed & 1);
	assert_true(!work.record.has_stacks && !work.record.state.page_table);
}

TEST(what_a_guest_maps_uncached_is_not_read)
{
	make_guest(4);
	order_reads();
	map(PER_CPU, CACHE_DISABLED)[1] = TASK;
	fill_record(&work, &orders);
	assert_int_equal(findings()->nr_words, 0);
}

TEST(stacks_lead_from_an_interrupt_through_the_task_to_its_program_and_the_pages_of_that)
{
	const struct saved_frame frame = {.pc = CODE + 5, .cs = 0x33, .sp = USER_STACK + 64, .ss = 0x2b};

	make_guest(4);
	order_reads();
	orders.wants_stacks = true;
	work.record.state.sp = IRQ_STACK + 800;
	map(IRQ_STACK, 0)[100] = 11;
	map(IRQ_STACK, 0)[511] = TASK_STACK + 160;
	map(TASK_STACK, 0)[20] = 22;
	memcpy((char *)map(TASK_STACK, 0) + PAGE - sizeof(frame), &frame, sizeof(frame));
	memcpy(map(USER_STACK, USER) + 8, (uint64_t[]){LIBRARY + 7, HEAP, LIBRARY + 9, USER_STACK, TEXT}, 5UL * WORD);
	map(CODE, USER)[XENOPROF_CODE_WORD_AT / WORD] = 33;
	map(LIBRARY, USER)[XENOPROF_CODE_WORD_AT / WORD] = 44;
	map(HEAP, USER | ENTRY_NO_EXECUTE);
	map(TEXT, 0);
	fill_record(&work, &orders);

	const struct xenoprof_code_page *pages = xp_code_pages(findings());

	assert_true(has_stack_word(IRQ_STACK + 800, 11) && has_stack_word(TASK_STACK + 160, 22));
	assert_true(has_stack_word(USER_STACK + 64, LIBRARY + 7));
	assert_int_equal(findings()->nr_pages, 2);
	assert_true(pages[0].address == CODE && pages[0].word == 33);
	assert_true(pages[1].address == LIBRARY && pages[1].word == 44);
	assert_ptr_equal(at(pages[1].frame * PAGE), map(LIBRARY, USER));
}

TEST(text_on_a_stack_does_not_use_up_the_lookups_for_its_callers)
{
	make_guest(4);
	order_reads();
	orders.wants_stacks = true;
	work.place.pc = CODE;
	work.record.state.sp = USER_STACK;

	uint64_t *stack = map(USER_STACK, USER);

	for (size_t i = 0; i < 500; i++)
		snprintf((char *)&stack[i], WORD, "w%03zuord", i % 1000);
	stack[511] = LIBRARY;
	map(LIBRARY, USER);
	fill_record(&work, &orders);
	assert_true(findings()->nr_pages == 1 && xp_code_pages(findings())->address == LIBRARY);
}

TEST(a_sample_sees_what_has_changed_in_the_tables_since_the_last)
{
	make_guest(4);
	order_reads();
	fill_record(&work, &orders);
	assert_true(findings()->failed & 1);
	map(PER_CPU, 0)[1] = TASK;
	fill_record(&work, &orders);
	assert_false(findings()->failed & 1);
}

TEST(a_program_cannot_have_its_kernels_memory_copied_as_its_stack)
{
	make_guest(4);
	orders.wants_stacks = true;
	work.place.pc = CODE;
	map(USER_STACK, 0);
	map(TASK_STACK, 0);
	for (int i = 0; i < 2; i++) {
		work.record.state.sp = i ? USER_STACK : TASK_STACK;
		fill_record(&work, &orders);
		assert_int_equal(work.record.windows_size, 0);
	}
}

static uint64_t random_word(unsigned short seed[3])
{
	return (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed);
}

/* Every page is a table that maps nearly all, mostly to RAM; and so each word is also an address of some kind. */
TEST(no_memory_of_a_guest_takes_the_probe_outside_that_or_beyond_its_room)
{
	unsigned short seed[3] = {20};
	unsigned int nr_full = 0;

	make_guest(4);
	for (uint64_t offset = 0; offset < 2UL * HALF; offset += WORD) {
		const uint64_t word = random_word(seed);
		const uint64_t frame = (word & 1 ? HIGH : 0) + (word >> 8) % (HALF / PAGE + 2) * PAGE;

		*at(offset / HALF * HIGH + offset % HALF) = word % 61 ? frame | ENTRY_PRESENT | USER : word;
	}
	for (int round = 0; round < 2000; round++) {
		const uint64_t address = (uint64_t)((int64_t)random_word(seed) >> 16) / WORD * WORD;

		work.record.state.sp = address;
		work.place = (struct place){.pc = address, .per_cpu_base = PER_CPU};
		orders.wants_stacks = true;
		orders.nr_reads = XENOPROF_MAX_READS;
		for (size_t i = 0; i < XENOPROF_MAX_READS; i++)
			orders.reads[i] = (struct xenoprof_read){
				.base = XENOPROF_BASE_CPU,
				.offset = random_word(seed) % HALF,
				.size = (uint16_t)(1 +
						   random_word(seed) % (XENOPROF_MAX_READ_BYTES / XENOPROF_MAX_READS)),
			};
		fill_record(&work, &orders);
		assert_in_range(work.record.windows_size, 0, XENOPROF_MAX_STACK_BYTES);
		assert_in_range(work.size, 0, DATA_ROOM);
		assert_int_equal(work.record.windows_size + xp_findings_size(findings()), work.size);
		nr_full += work.record.windows_size == XENOPROF_MAX_STACK_BYTES ||
			   findings()->nr_pages == XENOPROF_MAX_CODE_PAGES;
	}
	assert_in_range(nr_full, 1000, 2000);
}

static struct xp_kvm_memory open_memory(void)
{
	const struct xp_kvm_item device = {.kind = XP_KVM_ITEM_SLOT,
					   .slot = {.start = HALF, .size = PAGE, .host_address = PAGE}};
	struct xp_kvm_memory memory = {.pid = (uint32_t)getpid()};
	struct xp_buffer items = {0};

	xp_put(&items, &(struct xp_kvm_item){.kind = XP_KVM_ITEM_VCPU}, sizeof(device));
	xp_put(&items, &device, sizeof(device));
	for (size_t i = 0; i < orders.nr_slots; i++)
		xp_put(&items, &(struct xp_kvm_item){.kind = XP_KVM_ITEM_SLOT, .slot = orders.slots[i]},
		       sizeof(device));
	xp_kvm_memory_update(&memory, &items);
	xp_buffer_free(&items);
	return memory;
}

TEST(the_recorder_reads_frames_on_both_sides_of_the_hole_and_none_in_it)
{
	const uint64_t frames[] = {HALF / PAGE - 2, HALF / PAGE - 1, HALF / PAGE,
				   HIGH / PAGE - 1, HIGH / PAGE,     UINT64_MAX};
	static uint8_t pages[XP_COUNT(frames)][PAGE];
	bool readable[XP_COUNT(frames)];

	make_guest(4);
	ram.low[HALF - 1] = 1;
	ram.high[0] = 2;

	struct xp_kvm_memory memory = open_memory();

	assert_int_equal(memory.ram.count, 2);
	xp_kvm_read_frames(&memory, frames, XP_COUNT(frames), pages[0], readable);
	assert_memory_equal(readable, ((bool[]){true, true, false, false, true, false}), sizeof(readable));
	assert_true(pages[1][PAGE - 1] == 1 && pages[4][0] == 2);
	xp_kvm_memory_free(&memory);
}

TEST(the_table_for_starting_cpus_is_found_if_it_maps_the_whole_kernel)
{
	make_guest(4);

	struct xp_kvm_memory memory = open_memory();

	map(TEXT, 0);
	assert_int_equal(xp_find_kernel_table(&memory, &xp_arch_x86_64, TEXT), 0);
	map(PER_CPU, 0);
	map(TASK_STACK, 0);
	map(xp_arch_x86_64.linux_page_array, 0);
	assert_int_equal(xp_find_kernel_table(&memory, &xp_arch_x86_64, TEXT), top);
	assert_int_equal(xp_find_kernel_table(&memory, &xp_arch_x86_64, TEXT + HALF), 0);
	xp_kvm_memory_free(&memory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(reads_cross_pages_and_the_hole_with_four_levels_and_with_five),
		cmocka_unit_test(without_registers_the_kernels_own_table_serves_and_there_is_no_stack),
		cmocka_unit_test(what_a_guest_maps_uncached_is_not_read),
		cmocka_unit_test(stacks_lead_from_an_interrupt_through_the_task_to_its_program_and_the_pages_of_that),
		cmocka_unit_test(text_on_a_stack_does_not_use_up_the_lookups_for_its_callers),
		cmocka_unit_test(a_sample_sees_what_has_changed_in_the_tables_since_the_last),
		cmocka_unit_test(a_program_cannot_have_its_kernels_memory_copied_as_its_stack),
		cmocka_unit_test(no_memory_of_a_guest_takes_the_probe_outside_that_or_beyond_its_room),
		cmocka_unit_test(the_recorder_reads_frames_on_both_sides_of_the_hole_and_none_in_it),
		cmocka_unit_test(the_table_for_starting_cpus_is_found_if_it_maps_the_whole_kernel),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
