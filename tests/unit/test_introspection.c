// SPDX-License-Identifier: GPL-2.0-or-later
/* The kernel and modules of a made-up guest are read, and its processes too where the source can make no reads. */
#include "guest_recorder.h"

static int set_up(void **state)
{
	(void)state;
	return open_recorder((struct xp_read_setter){0});
}

/* Returns a time that has a snapshot of the guest as it is now on either side. */
static uint64_t take_snapshots(void)
{
	xp_introspector_sync(introspector, 0);

	const uint64_t time = xp_monotonic_ns();

	xp_introspector_sync(introspector, 0);
	return time;
}

/* "PID NAME" of the process for an address of 0, and else "PATH OFFSET IDENTITY" of its mapping. */
static const char *describe(uint64_t page_table, uint64_t address, uint64_t time)
{
	static char text[PATH_MAX];
	const struct xp_processes *processes = &recorded.processes;
	const struct xp_site site = {.domain = GUEST, .page_table = page_table};
	struct xp_span span = XP_ALWAYS;
	const struct xp_snapshot_entry *entry =
		xp_snapshots_find(&recorded.snapshots, processes, &site, address, time, &span);

	if (!entry)
		return "(none)";
	if (address)
		snprintf(text, sizeof(text), "%s %jx %s", xp_file_path(processes, entry->mapping.file),
			 (uintmax_t)entry->mapping.offset, xp_file_identity(processes, entry->mapping.file));
	else
		snprintf(text, sizeof(text), "%u %s", entry->pid,
			 (const char *)xp_interned_key(&processes->names, entry->name));
	return text;
}

static const char *function_at(enum xp_symtab_kind kind, uint64_t address)
{
	const char *name = "(none)";

	xp_each (table, &recorded.symtabs) {
		const struct xp_symbol *symbol = xp_symtab_find(*table, address);

		if ((*table)->kind == kind && (*table)->domain == GUEST && symbol)
			name = xp_symtab_string(*table, symbol->name);
	}
	return name;
}

static bool read_return_address(void *context, uint64_t address, uint64_t *word)
{
	(void)context;
	*word = SYSCALL_ENTRY;
	return address == 0;
}

static bool has_caller(uint64_t pc)
{
	const struct xp_registers registers = {.pc = pc, .interrupted = true};
	const struct xp_windows windows = {.read = read_return_address};
	struct xp_site site = {.domain = GUEST};

	xp_site_add(&site, XENOPROF_MODE_KERNEL, pc);
	xp_unwind_from(unwinder, &registers, &windows, 0, &site);
	return site.nr_frames == 2 && site.frames[1] == SYSCALL_ENTRY;
}

TEST(the_kernel_the_processes_and_their_code_are_named)
{
	const uint64_t user_page_table = guest.page_table + XP_PAGE_SIZE;

	/* As if it had been caught in user mode with KPTI, when its table maps the program and none of the kernel. */
	memcpy(guest_memory + user_page_table, guest_memory + guest.page_table, XP_PAGE_SIZE / 2);
	watch(SYSCALL_ENTRY, user_page_table);

	const uint64_t time = take_snapshots();

	read_recording();
	assert_int_equal(recorded.notes.entries.count, 0);
	assert_string_equal(function_at(XP_SYMTAB_KERNEL_LIVE, TEXT + 0xff), "schedule");
	assert_string_equal(recorded.symtabs.items[0]->identity, "01020304");
	assert_true(has_caller(TEXT));
	assert_string_equal(describe(guest.page_table, 0, time), "42 init");
	assert_string_equal(describe(user_page_table, 0, time), "42 init");
	assert_string_equal(describe(guest.page_table, PROGRAM, time), "(none)");
	assert_string_equal(describe(guest.page_table, PROGRAM + 0x1000, time), "/init 1000 feedf00d");
	assert_string_equal(describe(guest.page_table, PROGRAM + 0x5000, time), "(none)");
	assert_string_equal(describe(guest.page_table, LIBRARY, time), "/usr/libc.so 5000 ~2000");
	assert_string_equal(describe(guest.page_table, VDSO, time), "[vdso] 0 ?");
}

TEST(without_kpti_the_page_behind_a_table_may_belong_to_a_neighbour)
{
	const uint64_t neighbour = guest.page_table + XP_PAGE_SIZE;

	*entry_for(neighbour, PROGRAM, 1) = GUEST_DATA | PRESENT;
	watch(SYSCALL_ENTRY, guest.page_table);

	const uint64_t time = take_snapshots();

	read_recording();
	assert_string_equal(describe(guest.page_table, 0, time), "42 init");
	assert_string_equal(describe(neighbour, 0, time), "(none)");
}

TEST(a_kernel_that_is_entered_through_a_trampoline_is_found)
{
	const uint64_t entry_area = UINT64_C(0xfffffe0000006000);

	*entry_for(guest.page_table, entry_area, 1) = GUEST_DATA | PRESENT;
	watch(entry_area + 0x200, guest.page_table);
	take_snapshots();
	read_recording();
	assert_int_equal(recorded.notes.entries.count, 0);
	assert_string_equal(function_at(XP_SYMTAB_KERNEL_LIVE, TEXT), "schedule");
}

TEST(a_process_has_the_name_of_its_time)
{
	watch(SYSCALL_ENTRY, guest.page_table);

	const uint64_t before = take_snapshots();
	const uint64_t between = xp_monotonic_ns();

	*((struct task_struct *)at(guest.task))->comm = 'u';

	const uint64_t after = take_snapshots();

	read_recording();
	assert_string_equal(describe(guest.page_table, 0, before), "42 init");
	assert_string_equal(describe(guest.page_table, 0, between), "(none)");
	assert_string_equal(describe(guest.page_table, 0, after), "42 unit");
	assert_string_equal(describe(guest.page_table, VDSO, between), "[vdso] 0 ?");
}

TEST(a_module_is_known_only_while_it_is_loaded)
{
	struct module *module = at(guest.module);

	watch(SYSCALL_ENTRY, guest.page_table);
	take_snapshots();
	assert_false(has_caller(MODULE_TEXT));
	module->state = 0;
	take_snapshots();
	assert_true(has_caller(MODULE_TEXT));
	module->state = MODULE_STATE_COMING;
	take_snapshots();
	assert_false(has_caller(MODULE_TEXT));
	assert_true(has_caller(TEXT));

	read_recording();
	assert_int_equal(recorded.symtabs.count, 3);
	assert_string_equal(function_at(XP_SYMTAB_MODULES, MODULE_TEXT + 0x3f), "net_poll");
	assert_string_equal(function_at(XP_SYMTAB_MODULES, MODULE_TEXT + 0x40), "(none)");
}

/* Put one that is still being loaded at the front of the list. */
static void push_module(uint64_t *head)
{
	*head = PUT(struct module, .state = MODULE_STATE_COMING, .name = "other", .list = *head) +
		offsetof(struct module, list);
}

TEST(only_the_first_4096_modules_are_read)
{
	struct module *last = at(guest.module);
	uint64_t *head = at(last->list);

	last->state = 0;
	for (int i = 1; i < 4096; i++)
		push_module(head);
	watch(SYSCALL_ENTRY, guest.page_table);
	take_snapshots();
	assert_true(has_caller(MODULE_TEXT));
	push_module(head);
	take_snapshots();
	assert_false(has_caller(MODULE_TEXT));
	assert_true(has_caller(TEXT));
}

static void assert_given_up(const char *why)
{
	assert_int_equal(recorded.notes.entries.count, 1);

	const struct xp_raw_notice notice = xp_host_notice(&recorded, 0);

	assert_int_equal(notice.kind, XP_NOTICE_INTROSPECTION_FAILED);
	assert_contains(notice.text, why);
}

TEST(a_kernel_without_btf_still_has_its_functions_named)
{
	make_guest(NO_BTF);
	watch(SYSCALL_ENTRY, guest.page_table);

	const uint64_t time = take_snapshots();

	read_recording();
	assert_given_up("no readable BTF");
	assert_string_equal(function_at(XP_SYMTAB_KERNEL_LIVE, TEXT), "schedule");
	assert_string_equal(describe(guest.page_table, 0, time), "(none)");
}

TEST(btf_past_the_limit_is_refused_by_its_name)
{
	make_guest((32 << 20) + 1);
	watch(SYSCALL_ENTRY, guest.page_table);
	take_snapshots();
	read_recording();
	assert_given_up("the limit for a guest's BTF is 32 MiB");
	assert_string_equal(function_at(XP_SYMTAB_KERNEL_LIVE, TEXT), "schedule");
}

TEST(mappings_in_an_unknown_layout_are_reported_and_not_guessed_at)
{
	char *member = memmem(at(TEXT), GUEST_DATA, "vm_pgoff", sizeof("vm_pgoff"));

	*member = 'x';
	watch(SYSCALL_ENTRY, guest.page_table);

	const uint64_t time = take_snapshots();

	read_recording();
	assert_given_up("layout that this xenoprof does not know, with no member vm_pgoff");
	assert_string_equal(describe(guest.page_table, 0, time), "42 init");
	assert_string_equal(describe(guest.page_table, LIBRARY, time), "(none)");
}

TEST(symbols_that_disagree_with_the_system_call_entry_are_refused)
{
	watch(SYSCALL_ENTRY + 0x10, guest.page_table);
	take_snapshots();
	take_snapshots();
	read_recording();
	assert_given_up("does not agree");
	assert_int_equal(recorded.symtabs.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_GUEST(the_kernel_the_processes_and_their_code_are_named),
		WITH_GUEST(without_kpti_the_page_behind_a_table_may_belong_to_a_neighbour),
		WITH_GUEST(a_kernel_that_is_entered_through_a_trampoline_is_found),
		WITH_GUEST(mappings_in_an_unknown_layout_are_reported_and_not_guessed_at),
		WITH_GUEST(a_process_has_the_name_of_its_time),
		WITH_GUEST(a_module_is_known_only_while_it_is_loaded),
		WITH_GUEST(only_the_first_4096_modules_are_read),
		WITH_GUEST(a_kernel_without_btf_still_has_its_functions_named),
		WITH_GUEST(btf_past_the_limit_is_refused_by_its_name),
		WITH_GUEST(symbols_that_disagree_with_the_system_call_entry_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
