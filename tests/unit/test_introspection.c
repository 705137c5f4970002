// SPDX-License-Identifier: GPL-2.0-or-later
/* A made-up guest is read by the real introspector and its sandboxed reader, and the recording names what it has. */
#include <elf.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xenforeignmemory.h>

#include "capture/introspection/introspector.h"
#include "guest_memory.h"
#include "guest_types.h"
#include "kallsyms_writer.h"
#include "unit.h"

/* The kernel's text is the start of the one large page that holds all its data too. */
#define TEXT UINT64_C(0xffffffff81000000)
#define SYSCALL_ENTRY (TEXT + 0x100)
#define MODULE_TEXT UINT64_C(0xffffffffc0000000)
#define PROGRAM UINT64_C(0x400000)
#define LIBRARY UINT64_C(0x7f0000000000)
#define VDSO UINT64_C(0x7ffd00000000)

enum { GUEST = 3, PID = 42, VM_READ = 1, VM_EXEC = 4, MODULE_STATE_COMING = 1 };
/* The low bits of a pointer to a node of a maple tree: its type, and then that it is a node. */
enum { MAPLE_LEAF_64 = 1 << 3 | 6, MAPLE_ARANGE_64 = 3 << 3 | 6, NODE_ALIGNMENT = 256 };

/* These four take the place of libxenforeignmemory's. */
xenforeignmemory_handle *xenforeignmemory_open(struct xentoollog_logger *logger, unsigned int flags)
{
	(void)logger, (void)flags;
	return (xenforeignmemory_handle *)guest_memory;
}

int xenforeignmemory_close(xenforeignmemory_handle *handle)
{
	(void)handle;
	return 0;
}

void *xenforeignmemory_map(xenforeignmemory_handle *handle, uint32_t domain, int protection, size_t count,
			   const xen_pfn_t *frames, int *failures)
{
	uint8_t *pages = xp_alloc_array(count, XP_PAGE_SIZE);

	(void)handle;
	assert_int_equal(domain, GUEST);
	assert_int_equal(protection, PROT_READ);
	for (size_t i = 0; i < count; i++)
		failures[i] = copy_frame(frames[i], pages + i * XP_PAGE_SIZE) ? 0 : -1;
	return pages;
}

int xenforeignmemory_unmap(xenforeignmemory_handle *handle, void *pages, size_t count)
{
	(void)handle, (void)count;
	free(pages);
	return 0;
}

/* The guest, as far as the tests change it or ask about it. */
static struct {
	uint64_t next_free;
	uint64_t page_table, init_task, task, module;
} guest;

static void *at(uint64_t address)
{
	return guest_memory + GUEST_DATA + (address - TEXT);
}

/* Copy an object into the kernel's data, and return its address. */
static uint64_t put(const void *object, size_t size)
{
	const uint64_t address = guest.next_free;

	memcpy(at(address), object, size);
	guest.next_free = roundup(address + size, NODE_ALIGNMENT);
	return address;
}

#define PUT(type, ...) put(&(type){__VA_ARGS__}, sizeof(type))
#define PUT_TEXT(text) put(text, sizeof(text))

/* A GNU note with a build-id of 4 bytes. */
struct note {
	Elf64_Nhdr header;
	char name[4];
	uint32_t id;
};

static struct note make_note(uint32_t id)
{
	return (struct note){
		.header = {.n_namesz = 4, .n_descsz = 4, .n_type = NT_GNU_BUILD_ID},
		.name = "GNU",
		.id = htobe32(id),
	};
}

/* The first page of the program, mapped where its process has it. */
static void map_elf_header(void)
{
	struct start {
		Elf64_Ehdr header;
		Elf64_Phdr segment;
		struct note note;
	};

	guest.next_free = roundup(guest.next_free, XP_PAGE_SIZE);

	const uint64_t page = PUT(struct start,
				  .header = {.e_ident = {ELFMAG0, 'E', 'L', 'F', ELFCLASS64},
					     .e_phoff = sizeof(Elf64_Ehdr),
					     .e_phnum = 1},
				  .segment = {.p_type = PT_NOTE,
					      .p_offset = offsetof(struct start, note),
					      .p_filesz = sizeof(struct note)},
				  .note = make_note(0xfeedf00d));

	*entry_for(guest.page_table, PROGRAM, 1) = (GUEST_DATA + page - TEXT) | PRESENT;
}

/* A dentry or a mount that is its own parent. Both have that pointer first. */
static uint64_t as_own_parent(uint64_t address)
{
	*(uint64_t *)at(address) = address;
	return address;
}

static uint64_t put_file(uint64_t mount, uint64_t directory, uint64_t name, uint64_t size)
{
	const uint64_t inode = PUT(uint64_t, size);
	const uint64_t dentry = PUT(struct dentry, .d_parent = directory, .name = name);

	return PUT(struct file, .f_inode = inode, .mnt = mount + offsetof(struct mount, mnt_root), .dentry = dentry);
}

static uint64_t put_area(uint64_t mm, uint64_t start, uint64_t flags, uint64_t file, uint64_t page_offset)
{
	return PUT(struct vm_area_struct, .vm_start = start, .vm_end = start + XP_PAGE_SIZE, .vm_mm = mm,
		   .vm_flags = flags, .vm_file = file, .vm_pgoff = page_offset);
}

/* A tree of two leaves, for /init, /usr/libc.so on a mount of its own, and the vDSO. Returns its root. */
static uint64_t put_areas(uint64_t mm)
{
	const uint64_t top = as_own_parent(PUT(struct dentry, 0));
	const uint64_t usr = PUT(struct dentry, .d_parent = top, .name = PUT_TEXT("usr"));
	const uint64_t usr_top = as_own_parent(PUT(struct dentry, 0));
	const uint64_t mount = as_own_parent(PUT(struct mount, .mnt_root = top));
	const uint64_t usr_mount = PUT(struct mount, .mnt_parent = mount, .mnt_mountpoint = usr, .mnt_root = usr_top);
	const uint64_t program = put_file(mount, top, PUT_TEXT("init"), 1000);
	const uint64_t library = put_file(usr_mount, usr_top, PUT_TEXT("libc.so"), 2000);
	const uint64_t header = put_area(mm, PROGRAM, VM_READ, program, 0);
	const uint64_t code = put_area(mm, PROGRAM + 0x1000, VM_EXEC, program, 1);
	const uint64_t library_code = put_area(mm, LIBRARY, VM_EXEC, library, 5);
	const uint64_t vdso = put_area(mm, VDSO, VM_EXEC, 0, 0);

	/* Slots behind the last one in use may keep what they had before. */
	const uint64_t stale = put_area(mm, PROGRAM + 0x5000, VM_EXEC, program, 9);
	const uint64_t low = PUT(struct maple_range_64, .slot = {0, header, code, 0, stale},
				 .pivot = {PROGRAM - 1, PROGRAM + 0xfff, PROGRAM + 0x1fff, LIBRARY - 1});
	const uint64_t high = PUT(struct maple_range_64, .slot = {library_code, 0, vdso, 0, stale},
				  .pivot = {LIBRARY + 0xfff, VDSO - 1, VDSO + 0xfff});

	return MAPLE_ARANGE_64 |
	       PUT(struct maple_arange_64, .pivot = {LIBRARY - 1}, .slot = {low | MAPLE_LEAF_64, high | MAPLE_LEAF_64});
}

static uint64_t *next_task(uint64_t task)
{
	return at(task + offsetof(struct task_struct, tasks));
}

static void put_tasks(void)
{
	const uint64_t table_address = TEXT - XP_PAGE_SIZE;
	const uint64_t mm = PUT(struct mm_struct, .pgd = table_address, .vdso = VDSO);
	const uint64_t link = offsetof(struct task_struct, tasks);

	*entry_for(guest.page_table, table_address, 1) = guest.page_table | PRESENT;
	((struct mm_struct *)at(mm))->ma_root = put_areas(mm);
	map_elf_header();
	guest.init_task = PUT(struct task_struct, .comm = "swapper");
	guest.task = PUT(struct task_struct, .mm = mm, .tgid = PID, .pid = PID + 1, .comm = "init",
			 .tasks = guest.init_task + link);
	*next_task(guest.init_task) = PUT(struct task_struct, .comm = "kthreadd", .tasks = guest.task + link) + link;
}

/* ORC tables for 0x1000 bytes of code that has nothing but its return address on the stack. */
enum { NR_ORC_ENTRIES = 2 };

static uint64_t put_orc_ips(uint64_t code)
{
	const int32_t first = (int32_t)(code - guest.next_free);
	const int32_t ips[NR_ORC_ENTRIES] = {first, first + 0x1000 - XP_ORC_IP_SIZE};

	return put(ips, sizeof(ips));
}

static uint64_t put_orc_entries(void)
{
	static const uint8_t entries[NR_ORC_ENTRIES][XP_ORC_ENTRY_SIZE] = {{8, 0, 0, 0, 5, 0}};

	return put(entries, sizeof(entries));
}

/* Returns the head of the list. The one module on it is still being loaded. */
static uint64_t put_modules(void)
{
	const uint64_t head = PUT(uint64_t, 0);
	const uint64_t kallsyms =
		PUT(struct mod_kallsyms, .num_symtab = 1, .strtab = PUT_TEXT("\0net_poll"), .typetab = PUT_TEXT("t"),
		    .symtab = PUT(Elf64_Sym, .st_name = 1, .st_value = MODULE_TEXT, .st_size = 0x40));

	guest.module = PUT(struct module, .state = MODULE_STATE_COMING, .name = "net", .list = head,
			   .kallsyms = kallsyms, .num_orcs = NR_ORC_ENTRIES, .orc_unwind_ip = put_orc_ips(MODULE_TEXT),
			   .orc_unwind = put_orc_entries());
	*(uint64_t *)at(head) = guest.module + offsetof(struct module, list);
	return head;
}

static void make_guest(bool has_btf)
{
	memset(guest_memory, 0, sizeof(guest_memory));
	guest.next_free = TEXT + XP_PAGE_SIZE;
	guest.page_table = new_table();
	*entry_for(guest.page_table, TEXT, 2) = GUEST_DATA | LARGE | PRESENT;
	put_tasks();

	struct btf *btf = make_btf();
	uint32_t btf_size;
	const void *btf_bytes = btf__raw_data(btf, &btf_size);
	const struct note note = make_note(0x01020304);
	const uint64_t modules = put_modules();
	const uint64_t types = put(btf_bytes, btf_size);
	const uint64_t notes = put(&note, sizeof(note));
	const uint64_t ips = put_orc_ips(TEXT);
	const uint64_t entries = put_orc_entries();
	const struct xp_listed_symbol symbols[] = {
		{.address = TEXT, .type = 'T', .name = "schedule"},
		{.address = SYSCALL_ENTRY, .type = 'T', .name = "entry_SYSCALL_64"},
		{.address = TEXT + 0x200, .type = 'T', .name = "entry_SYSCALL_64_trampoline"},
		{.address = guest.init_task, .type = 'D', .name = "init_task"},
		{.address = modules, .type = 'd', .name = "modules"},
		{.address = types, .type = 'R', .name = "__start_BTF"},
		{.address = types + (has_btf ? btf_size : 0), .type = 'R', .name = "__stop_BTF"},
		{.address = notes, .type = 'R', .name = "__start_notes"},
		{.address = notes + sizeof(note), .type = 'R', .name = "__stop_notes"},
		{.address = ips, .type = 'R', .name = "__start_orc_unwind_ip"},
		{.address = ips + sizeof(int32_t[NR_ORC_ENTRIES]), .type = 'R', .name = "__stop_orc_unwind_ip"},
		{.address = entries, .type = 'R', .name = "__start_orc_unwind"},
	};
	struct xp_buffer list = {0};

	put_kallsyms(&list, &(struct kallsyms_layout){0}, TEXT, symbols, XP_COUNT(symbols));
	put(list.data, list.size);
	xp_buffer_free(&list);
	btf__free(btf);
}

/* The recorder's side, and the host as a reader of its recording sees it. */
static struct xp_sink sink;
static struct xp_unwinder *unwinder;
static struct xp_introspector *introspector;
static int epoll, recording;
static char path[PATH_MAX];
static struct xp_host recorded;

static int set_up(void **state)
{
	(void)state;
	make_guest(true);
	epoll = epoll_create1(EPOLL_CLOEXEC);
	recording = memfd_create("recording", MFD_CLOEXEC);
	snprintf(path, sizeof(path), XP_DESCRIPTOR_PATH "%d", recording);
	sink = (struct xp_sink){.writer = xp_writer_open(path, NULL), .host.depth = XP_DEFAULT_DEPTH};
	unwinder = xp_unwinder_new(&sink.host, xp_sink_notifier(&sink), 0, NULL, NULL);
	introspector = xp_introspector_open(&sink, unwinder, (struct xp_read_setter){0}, epoll, NULL);
	return introspector ? 0 : -1;
}

static int tear_down(void **state)
{
	(void)state;
	xp_introspector_close(introspector);
	xp_unwinder_free(unwinder);
	xp_sink_close(&sink);
	xp_host_free(&recorded);
	recorded = (struct xp_host){0};
	close(recording);
	close(epoll);
	return 0;
}

static void watch(uint64_t syscall_entry, uint64_t page_table)
{
	const struct xenoprof_domain domain = {
		.domid = GUEST,
		.type = XENOPROF_TYPE_HVM,
		.syscall_entry = syscall_entry,
		.root = page_table,
	};

	xp_introspector_watch(introspector, &domain);
}

/* Returns a time that has a snapshot of the guest as it is now on either side. */
static uint64_t take_snapshots(void)
{
	xp_introspector_sync(introspector, 0);

	const uint64_t time = xp_monotonic_ns();

	xp_introspector_sync(introspector, 0);
	return time;
}

static void read_recording(void)
{
	const struct xp_reader_visitor visitor = xp_host_visitor(&recorded);

	assert_true(xp_writer_flush(sink.writer, NULL));

	struct xp_reader *reader = xp_reader_open(path, &visitor, NULL, NULL);

	assert_non_null(reader);
	xp_reader_close(reader);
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

static void assert_given_up(const char *why)
{
	assert_int_equal(recorded.notes.entries.count, 1);

	const struct xp_raw_notice notice = xp_host_notice(&recorded, 0);

	assert_int_equal(notice.kind, XP_NOTICE_INTROSPECTION_FAILED);
	assert_contains(notice.text, why);
}

TEST(a_kernel_without_btf_still_has_its_functions_named)
{
	make_guest(false);
	watch(SYSCALL_ENTRY, guest.page_table);

	const uint64_t time = take_snapshots();

	read_recording();
	assert_given_up("no readable BTF");
	assert_string_equal(function_at(XP_SYMTAB_KERNEL_LIVE, TEXT), "schedule");
	assert_string_equal(describe(guest.page_table, 0, time), "(none)");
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

#define WITH_GUEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_GUEST(the_kernel_the_processes_and_their_code_are_named),
		WITH_GUEST(without_kpti_the_page_behind_a_table_may_belong_to_a_neighbour),
		WITH_GUEST(a_kernel_that_is_entered_through_a_trampoline_is_found),
		WITH_GUEST(mappings_in_an_unknown_layout_are_reported_and_not_guessed_at),
		WITH_GUEST(a_process_has_the_name_of_its_time),
		WITH_GUEST(a_module_is_known_only_while_it_is_loaded),
		WITH_GUEST(a_kernel_without_btf_still_has_its_functions_named),
		WITH_GUEST(symbols_that_disagree_with_the_system_call_entry_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
