// SPDX-License-Identifier: GPL-2.0-or-later
/* A made-up guest's samples get their processes and programs from the reads that are made when they are taken. */
#include "guest_recorder.h"

/* The source: it keeps the list, and makes its reads as poll does. */
static struct xp_read_list reads;
static bool refuses_reads;
static struct xp_thread_marks marks;

/* Findings, with room for a page of code behind their words. */
struct found {
	struct xp_findings_room room;
	struct xenoprof_code_page spare;
};

static bool set_reads(void *context, uint16_t domain, const struct xp_read_list *list)
{
	(void)context;
	assert_int_equal(domain, GUEST);
	reads = *list;
	return !refuses_reads;
}

static int set_up(void **state)
{
	(void)state;
	refuses_reads = false;
	marks = (struct xp_thread_marks){0};
	return open_recorder((struct xp_read_setter){.set = set_reads, .is_polled = true});
}

static void take_first_look(void)
{
	watch(SYSCALL_ENTRY, guest.page_table);
	xp_introspector_sync(introspector, 0);
}

static struct found make_reads(void)
{
	struct xp_domain_frames frames = {.memory = xp_guest_memory_open(NULL), .domain = GUEST};
	struct found found = {0};

	xp_make_reads(&reads, &xp_arch_x86_64, &frames, guest.page_table, guest.per_cpu, &found.room);
	xp_guest_memory_close(frames.memory);
	return found;
}

static void take(uint64_t pc, uint64_t page_table, const struct found *found, const struct found *earlier)
{
	const unsigned int mode = pc >= TEXT ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER;
	const struct xp_sample sample = {.time = xp_monotonic_ns()};
	const struct xp_sample_clues clues = {
		.findings = &found->room.findings,
		.earlier = earlier ? &earlier->room.findings : NULL,
		.marks = marks,
	};
	struct xp_site site = {.domain = GUEST, .mode = (uint8_t)mode, .page_table = page_table};

	xp_site_add(&site, mode, pc);
	xp_introspector_take(introspector, &sample, &site, &clues);
}

static void sample_at(uint64_t pc)
{
	const struct found found = make_reads();

	take(pc, guest.page_table, &found, NULL);
}

static void put_site(struct xp_buffer *out, const struct xp_site *site)
{
	if (!(site->flags & XP_HAS_GUEST_TASK)) {
		xp_put_text(out, "none;");
		return;
	}

	const struct xp_mapping *mapping =
		xp_guest_process_mapping(&recorded.guest_processes, site, site->frames[0], &XP_ALWAYS);

	xp_put_format(out, "%u/%u %s", site->pid, site->tid,
		      xp_guest_process_name(&recorded.guest_processes, &recorded.processes, site));
	if (mapping)
		xp_put_format(out, " %s+%jx", xp_file_path(&recorded.processes, mapping->file),
			      (uintmax_t)(mapping->offset + site->frames[0] - mapping->start));
	xp_put_text(out, ";");
}

/* Each sample is "PID/TID NAME;", with " PATH+OFFSET" if its code is known; or "none;". */
static void assert_samples(const char *expected)
{
	struct xp_buffer text = {0};
	const struct xp_batch *batch;

	xp_introspector_flush(introspector);
	read_recording();

	struct xp_reader *reader = xp_reader_open(path, NULL, NULL, NULL);

	while (xp_reader_next(reader, XP_EVERY_CHUNK, &batch, NULL) && batch)
		xp_each (sample, &batch->samples)
			put_site(&text, xp_batch_site(batch, sample->site));
	xp_reader_close(reader);
	assert_string_equal(xp_buffer_text(&text), expected);
	xp_buffer_free(&text);
}

static struct task_struct *switch_to(uint64_t task)
{
	*(uint64_t *)at(guest.per_cpu + CURRENT_TASK) = task;
	++*(uint64_t *)at(guest.per_cpu + RUN_QUEUE);
	return at(task);
}

static void end_process(void)
{
	memset(at(guest.task), 0, sizeof(struct task_struct));
}

TEST(a_sample_has_its_thread_in_either_mode_and_its_program)
{
	take_first_look();
	sample_at(PROGRAM + 0x1010);
	sample_at(LIBRARY + 0x20);
	sample_at(TEXT);
	sample_at(PROGRAM + 0x5000);
	assert_samples("42/43 init /init+1010;42/43 init /usr/libc.so+5020;42/43 init;42/43 init;");
	assert_int_equal(recorded.notes.entries.count, 0);
}

TEST(it_keeps_the_name_of_its_time_though_the_process_has_gone)
{
	take_first_look();
	sample_at(TEXT);
	*((struct task_struct *)at(guest.task))->comm = 'u';
	sample_at(TEXT);
	sample_at(LIBRARY);
	end_process();
	assert_samples("42/43 init;42/43 unit;42/43 unit;");
}

TEST(a_thread_has_the_name_of_its_process_and_a_kernel_thread_its_own)
{
	const uint64_t mm = ((struct task_struct *)at(guest.task))->mm;
	const uint64_t kernel_thread = PUT(struct task_struct, .tgid = 7, .pid = 7, .comm = "kswapd0");

	take_first_look();
	switch_to(PUT(struct task_struct, .mm = mm, .tgid = PID, .pid = 50, .group_leader = guest.task, .comm = "gc"));
	sample_at(LIBRARY);
	switch_to(kernel_thread)->group_leader = kernel_thread;
	sample_at(TEXT);
	sample_at(LIBRARY);
	assert_samples("42/50 init /usr/libc.so+5000;7/7 kswapd0;none;");
}

TEST(a_program_on_another_page_table_is_not_given_to_the_task)
{
	take_first_look();

	const struct found found = make_reads();

	take(LIBRARY, new_table(), &found, NULL);
	take(TEXT, new_table(), &found, NULL);
	assert_samples("none;42/43 init;");
}

TEST(a_task_that_cannot_be_read_costs_no_sample)
{
	take_first_look();
	*(uint64_t *)at(guest.per_cpu + CURRENT_TASK) = MODULE_TEXT;
	sample_at(TEXT);
	*(uint64_t *)at(guest.per_cpu + CURRENT_TASK) = PROGRAM;
	sample_at(TEXT);
	switch_to(guest.task);
	sample_at(TEXT);
	assert_samples("none;none;42/43 init;");
}

/* Kernel stacks and thread pointers: of the first thread, of its sibling, and of neither. */
#define FIRST_STACK UINT64_C(0xffffc90000010000)
#define SECOND_STACK (FIRST_STACK + 0x8000)
#define OTHER_STACK (FIRST_STACK + 0x4000)
enum { FIRST_POINTER = 0x7000, SECOND_POINTER = 0x8000, OTHER_POINTER = 0x9000 };

/* Returns a second thread, 50, of the process. */
static uint64_t add_sibling(uint64_t thread_pointer)
{
	struct task_struct *first = at(guest.task);

	first->stack = FIRST_STACK;
	first->fsbase = FIRST_POINTER;
	return PUT(struct task_struct, .mm = first->mm, .tgid = PID, .pid = 50, .group_leader = guest.task,
		   .stack = SECOND_STACK, .fsbase = thread_pointer);
}

static void poll_in_kernel(uint64_t stack, const struct found *before, const struct found *after)
{
	marks = (struct xp_thread_marks){.kernel_stack = stack + 0x3ff8};
	take(TEXT, guest.page_table, after, before);
}

static void poll_in_program(uint64_t thread_pointer, const struct found *before, const struct found *after)
{
	marks = (struct xp_thread_marks){.thread_pointer = thread_pointer};
	take(PROGRAM + 0x5000, guest.page_table, after, before);
}

TEST(across_one_switch_polling_finds_the_thread_that_had_the_registers)
{
	const uint64_t sibling = add_sibling(SECOND_POINTER);

	take_first_look();

	const struct found before = make_reads();

	switch_to(sibling);

	const struct found after = make_reads();

	poll_in_kernel(FIRST_STACK, &before, &after);
	poll_in_kernel(SECOND_STACK, &before, &after);
	poll_in_kernel(OTHER_STACK, &before, &after);
	poll_in_program(FIRST_POINTER, &before, &after);
	poll_in_program(SECOND_POINTER, &before, &after);
	poll_in_program(OTHER_POINTER, &before, &after);
	marks = (struct xp_thread_marks){.kernel_stack = FIRST_STACK};
	take(TEXT, new_table(), &after, &before);
	assert_samples("42/43 init;42/50 init;none;42/43 init;42/50 init;none;none;");
}

TEST(polling_does_not_guess_between_threads_that_look_alike)
{
	const uint64_t sibling = add_sibling(FIRST_POINTER);

	take_first_look();

	const struct found before = make_reads();

	switch_to(sibling);

	const struct found after = make_reads();

	poll_in_program(FIRST_POINTER, &before, &after);
	assert_samples("none;");
}

TEST(across_more_switches_polling_believes_only_a_stack_that_no_other_task_can_have_had)
{
	const uint64_t sibling = add_sibling(SECOND_POINTER);

	take_first_look();

	const struct found before = make_reads();

	switch_to(sibling);
	switch_to(guest.init_task);
	switch_to(guest.task)->nivcsw++;

	const struct found back = make_reads();

	switch_to(guest.init_task);
	switch_to(sibling);

	const struct found away = make_reads();

	poll_in_kernel(FIRST_STACK, &before, &back);
	poll_in_kernel(SECOND_STACK, &before, &back);
	poll_in_program(FIRST_POINTER, &before, &back);
	poll_in_kernel(SECOND_STACK, &before, &away);
	poll_in_kernel(SECOND_STACK, &back, &away);
	poll_in_program(SECOND_POINTER, &back, &away);
	poll_in_kernel(OTHER_STACK, &back, &back);
	assert_samples("42/43 init;none;none;none;42/50 init;none;42/43 init;");
}

TEST(across_an_exec_polling_goes_by_the_page_table)
{
	add_sibling(SECOND_POINTER);
	take_first_look();

	const struct found before = make_reads();
	const uint64_t table = new_table();
	const uint64_t table_address = TEXT - 2 * XP_PAGE_SIZE;
	struct task_struct *task = at(guest.task);

	*entry_for(guest.page_table, table_address, 1) = table | PRESENT;
	task->mm = PUT(struct mm_struct, .pgd = table_address);
	task->self_exec_id++;
	*task->comm = 'u';

	const struct found after = make_reads();

	poll_in_kernel(FIRST_STACK, &before, &after);
	take(TEXT, table, &after, &before);
	assert_samples("42/43 init;42/43 unit;");
}

/* Page 3 of /libshort.so, in the guest's page cache. Returns what Xen would find of it at that address. */
static struct xenoprof_code_page put_cached_page(uint64_t address)
{
	const uint64_t word = UINT64_C(0x1122334455667788);
	const uint64_t dentry = PUT(struct dentry, .d_parent = guest.top_directory, .name = PUT_TEXT("libshort.so"));
	const uint64_t inode =
		PUT(struct inode, .i_size = 5 * XP_PAGE_SIZE, .i_dentry = dentry + offsetof(struct dentry, d_alias));
	const uint64_t cache = PUT(struct address_space, .host = inode);
	const uint64_t page = PUT(struct page, .flags = 1 << PG_UPTODATE, .mapping = cache, .index = 3);
	const uint64_t bytes = roundup(guest.next_free, XP_PAGE_SIZE);
	const uint64_t frame = (GUEST_DATA + bytes - TEXT) / XP_PAGE_SIZE;

	((struct inode *)at(inode))->i_mapping = cache;
	*(uint64_t *)at(guest.page_array_base) = page - frame * sizeof(struct page);
	*(uint64_t *)at(bytes + XENOPROF_CODE_WORD_AT) = word;
	return (struct xenoprof_code_page){.address = address, .frame = frame, .word = word};
}

static void sample_in_page(struct xenoprof_code_page page)
{
	struct found found = make_reads();

	memcpy(found.room.words + found.room.findings.nr_words, &page, sizeof(page));
	found.room.findings.nr_pages = 1;
	take(page.address + 0x30, guest.page_table, &found, NULL);
}

TEST(the_page_cache_names_the_code_of_a_process_that_has_gone)
{
	const struct xenoprof_code_page page = put_cached_page(LIBRARY + 0x100000);
	const struct xenoprof_code_page reused = {.address = LIBRARY + 0x200000, .frame = page.frame, .word = 1};

	take_first_look();
	sample_in_page(page);
	sample_in_page(reused);
	end_process();
	assert_samples("42/43 init /libshort.so+3030;42/43 init;");
}

TEST(a_guest_with_no_samples_is_not_read_again)
{
	take_first_look();

	const unsigned int nr_maps = guest.nr_maps;

	/* Longer than a guest that has samples, or snapshots, is ever left alone. */
	for (int i = 0; i < 12; i++) {
		usleep(100000);
		xp_introspector_serve(introspector, 0, 100);
	}
	assert_int_equal(guest.nr_maps, nr_maps);
}

TEST(a_source_that_refuses_the_reads_gets_snapshots)
{
	const struct xp_site site = {.domain = GUEST, .page_table = guest.page_table};
	struct xp_span span = XP_ALWAYS;

	refuses_reads = true;
	take_first_look();
	xp_introspector_sync(introspector, 0);

	const uint64_t time = xp_monotonic_ns();

	xp_introspector_sync(introspector, 0);
	read_recording();
	assert_null(xp_introspector_reads(introspector, GUEST));
	assert_non_null(xp_snapshots_find(&recorded.snapshots, &recorded.processes, &site, LIBRARY, time, &span));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_GUEST(a_sample_has_its_thread_in_either_mode_and_its_program),
		WITH_GUEST(it_keeps_the_name_of_its_time_though_the_process_has_gone),
		WITH_GUEST(a_thread_has_the_name_of_its_process_and_a_kernel_thread_its_own),
		WITH_GUEST(a_program_on_another_page_table_is_not_given_to_the_task),
		WITH_GUEST(a_task_that_cannot_be_read_costs_no_sample),
		WITH_GUEST(across_one_switch_polling_finds_the_thread_that_had_the_registers),
		WITH_GUEST(polling_does_not_guess_between_threads_that_look_alike),
		WITH_GUEST(across_more_switches_polling_believes_only_a_stack_that_no_other_task_can_have_had),
		WITH_GUEST(across_an_exec_polling_goes_by_the_page_table),
		WITH_GUEST(the_page_cache_names_the_code_of_a_process_that_has_gone),
		WITH_GUEST(a_guest_with_no_samples_is_not_read_again),
		WITH_GUEST(a_source_that_refuses_the_reads_gets_snapshots),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
