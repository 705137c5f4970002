/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A made-up Linux guest, with a kernel, a module and a process, and the calls by which dom0 maps its memory. */
#ifndef GUEST_LINUX_H
#define GUEST_LINUX_H

#include <elf.h>
#include <sys/mman.h>
#include <xenforeignmemory.h>

#include "guest_memory.h"
#include "guest_types.h"
#include "kallsyms_writer.h"
#include "unit.h"
#include "unwind/unwind.h"

/* The kernel's text is the start of the one large page that holds all its data too. */
#define TEXT UINT64_C(0xffffffff81000000)
#define SYSCALL_ENTRY (TEXT + 0x100)
#define MODULE_TEXT UINT64_C(0xffffffffc0000000)
#define PROGRAM UINT64_C(0x400000)
#define LIBRARY UINT64_C(0x7f0000000000)
#define VDSO UINT64_C(0x7ffd00000000)

enum { GUEST = 3, PID = 42, CURRENT_TASK = 0x1fb80, VM_READ = 1, VM_EXEC = 4, MODULE_STATE_COMING = 1 };
enum { RUN_QUEUE = CURRENT_TASK + sizeof(uint64_t) };
/* The low bits of a pointer to a node of a maple tree: its type, and then that it is a node. */
enum { MAPLE_LEAF_64 = 1 << 3 | 6, MAPLE_ARANGE_64 = 3 << 3 | 6, NODE_ALIGNMENT = 256 };

/* The guest, as far as the tests change it or ask about it. */
static struct {
	uint64_t next_free;
	uint64_t page_table, init_task, task, module;
	uint64_t per_cpu, page_array_base, root_mount, top_directory;
	unsigned int nr_maps; /* calls of xenforeignmemory_map() */
} guest;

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
	guest.nr_maps++;
	assert_int_equal(domain, GUEST);
	assert_int_equal(protection, PROT_READ);
	for (size_t i = 0; i < count; i++) {
		const bool is_copied = copy_frame(frames[i], pages + i * XP_PAGE_SIZE);

		if (failures) {
			failures[i] = is_copied ? 0 : -1;
		} else if (!is_copied) {
			free(pages);
			return NULL;
		}
	}
	return pages;
}

int xenforeignmemory_unmap(xenforeignmemory_handle *handle, void *pages, size_t count)
{
	(void)handle, (void)count;
	free(pages);
	return 0;
}

static inline void *at(uint64_t address)
{
	return guest_memory + GUEST_DATA + (address - TEXT);
}

/* Copy an object into the kernel's data, and return its address. */
static inline uint64_t put(const void *object, size_t size)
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

static inline struct note make_note(uint32_t id)
{
	return (struct note){
		.header = {.n_namesz = 4, .n_descsz = 4, .n_type = NT_GNU_BUILD_ID},
		.name = "GNU",
		.id = htobe32(id),
	};
}

/* The first page of the program, mapped where its process has it. */
static inline void map_elf_header(void)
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
static inline uint64_t as_own_parent(uint64_t address)
{
	*(uint64_t *)at(address) = address;
	return address;
}

static inline uint64_t put_file(uint64_t mount, uint64_t directory, uint64_t name, uint64_t size)
{
	const uint64_t inode = PUT(struct inode, .i_size = size);
	const uint64_t dentry = PUT(struct dentry, .d_parent = directory, .name = name);

	return PUT(struct file, .f_inode = inode, .mnt = mount + offsetof(struct mount, mnt_root), .dentry = dentry);
}

static inline uint64_t put_area(uint64_t mm, uint64_t start, uint64_t flags, uint64_t file, uint64_t page_offset)
{
	return PUT(struct vm_area_struct, .vm_start = start, .vm_end = start + XP_PAGE_SIZE, .vm_mm = mm,
		   .vm_flags = flags, .vm_file = file, .vm_pgoff = page_offset);
}

/* A tree of two leaves, for /init, /usr/libc.so on a mount of its own, and the vDSO. Returns its root. */
static inline uint64_t put_areas(uint64_t mm)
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

	guest.root_mount = mount;
	guest.top_directory = top;

	/* Slots behind the last one in use may keep what they had before. */
	const uint64_t stale = put_area(mm, PROGRAM + 0x5000, VM_EXEC, program, 9);
	const uint64_t low = PUT(struct maple_range_64, .slot = {0, header, code, 0, stale},
				 .pivot = {PROGRAM - 1, PROGRAM + 0xfff, PROGRAM + 0x1fff, LIBRARY - 1});
	const uint64_t high = PUT(struct maple_range_64, .slot = {library_code, 0, vdso, 0, stale},
				  .pivot = {LIBRARY + 0xfff, VDSO - 1, VDSO + 0xfff});

	return MAPLE_ARANGE_64 |
	       PUT(struct maple_arange_64, .pivot = {LIBRARY - 1}, .slot = {low | MAPLE_LEAF_64, high | MAPLE_LEAF_64});
}

static inline uint64_t *next_task(uint64_t task)
{
	return at(task + offsetof(struct task_struct, tasks));
}

static inline void put_tasks(void)
{
	const uint64_t table_address = TEXT - XP_PAGE_SIZE;
	const uint64_t mm = PUT(struct mm_struct, .pgd = table_address, .vdso = VDSO);
	const uint64_t link = offsetof(struct task_struct, tasks);

	*entry_for(guest.page_table, table_address, 1) = guest.page_table | PRESENT;
	((struct mm_struct *)at(mm))->ma_root = put_areas(mm);
	map_elf_header();
	guest.init_task = PUT(struct task_struct, .comm = "swapper",
			      .fs = PUT(uint64_t, guest.root_mount + offsetof(struct mount, mnt_root)));
	guest.task = PUT(struct task_struct, .mm = mm, .tgid = PID, .pid = PID + 1, .comm = "init",
			 .tasks = guest.init_task + link);
	*next_task(guest.init_task) = PUT(struct task_struct, .comm = "kthreadd", .tasks = guest.task + link) + link;
	((struct task_struct *)at(guest.task))->group_leader = guest.task;
	guest.per_cpu = put((uint64_t[]){guest.task, 1}, sizeof(uint64_t[2])) - CURRENT_TASK;
	guest.page_array_base = PUT(uint64_t, 0);
}

/* ORC tables for 0x1000 bytes of code that has nothing but its return address on the stack. */
enum { NR_ORC_ENTRIES = 2 };

static inline uint64_t put_orc_ips(uint64_t code)
{
	const int32_t first = (int32_t)(code - guest.next_free);
	const int32_t ips[NR_ORC_ENTRIES] = {first, first + 0x1000 - XP_ORC_IP_SIZE};

	return put(ips, sizeof(ips));
}

static inline uint64_t put_orc_entries(void)
{
	static const uint8_t entries[NR_ORC_ENTRIES][XP_ORC_ENTRY_SIZE] = {{8, 0, 0, 0, 5, 0}};

	return put(entries, sizeof(entries));
}

/* Returns the head of the list. The one module on it is still being loaded. */
static inline uint64_t put_modules(void)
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

/* How many bytes of BTF the guest's symbols say that it has. */
enum { NO_BTF = 0, ITS_REAL_BTF = -1 };

static inline void make_guest(int claimed_btf_size)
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
	const uint64_t direct_map_base = PUT(uint64_t, TEXT - GUEST_DATA);
	const uint64_t modules = put_modules();
	const uint64_t notes = put(&note, sizeof(note));
	const uint64_t ips = put_orc_ips(TEXT);
	const uint64_t entries = put_orc_entries();
	const uint64_t types = put(btf_bytes, btf_size);
	const uint64_t types_end = types + (claimed_btf_size == ITS_REAL_BTF ? btf_size : (uint32_t)claimed_btf_size);
	const struct xp_listed_symbol symbols[] = {
		{.address = CURRENT_TASK, .type = 'A', .name = "current_task"},
		{.address = RUN_QUEUE, .type = 'A', .name = "runqueues"},
		{.address = TEXT, .type = 'T', .name = "schedule"},
		{.address = SYSCALL_ENTRY, .type = 'T', .name = "entry_SYSCALL_64"},
		{.address = TEXT + 0x200, .type = 'T', .name = "entry_SYSCALL_64_trampoline"},
		{.address = guest.init_task, .type = 'D', .name = "init_task"},
		{.address = guest.page_array_base, .type = 'D', .name = "vmemmap_base"},
		{.address = direct_map_base, .type = 'D', .name = "page_offset_base"},
		{.address = modules, .type = 'd', .name = "modules"},
		{.address = notes, .type = 'R', .name = "__start_notes"},
		{.address = notes + sizeof(note), .type = 'R', .name = "__stop_notes"},
		{.address = ips, .type = 'R', .name = "__start_orc_unwind_ip"},
		{.address = ips + sizeof(int32_t[NR_ORC_ENTRIES]), .type = 'R', .name = "__stop_orc_unwind_ip"},
		{.address = entries, .type = 'R', .name = "__start_orc_unwind"},
		{.address = types, .type = 'R', .name = "__start_BTF"},
		{.address = types_end, .type = 'R', .name = "__stop_BTF"},
	};
	struct xp_buffer list = {0};

	put_kallsyms(&list, &(struct kallsyms_layout){0}, TEXT, symbols, XP_COUNT(symbols));
	put(list.data, list.size);
	xp_buffer_free(&list);
	btf__free(btf);
}

#endif
