// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists a guest's processes, each with its page table and its mappings of code. */
#include <elf.h>
#include <inttypes.h>

#include "capture/introspection/item.h"
#include "capture/introspection/linux.h"

/* Bounds on one walk through hostile memory. */
enum {
	MAX_TASKS = 1 << 17,
	MAX_ITEMS_SIZE = 16 << 20,
	STEPS_PER_PATH = 128,
	STEPS_PER_SEGMENT = 128, /* what a program header counts for, since its notes may fill a page */
};

/* What a walk knows of the process that it is at. */
struct process {
	uint64_t mm, page_table, pid, start_time, exec_id;
	bool has_user_page_table;
	uint64_t header_inode, header_address; /* of its last mapping of a file's first page */
};

/* A walk through all processes. */
struct walk {
	struct xp_guest *guest;
	struct xp_buffer *items;
	struct xp_buffer scratch;
	struct xp_area_walk areas;
	struct process process;
};

static uint64_t member(const struct walk *walk, uint64_t object, enum xp_member_id id)
{
	return xp_guest_member(walk->guest, object, id);
}

static uint64_t kpti_user_bit(const struct walk *walk)
{
	return walk->guest->space.arch->kpti_user_bit;
}

static void put_item(struct walk *walk, const struct xp_snapshot_item *item)
{
	if (walk->items->size < MAX_ITEMS_SIZE)
		xp_snapshot_item_encode(item, &walk->scratch, walk->items);
}

/* Fill in the process's part of an item, and add it under each page table that a sample may show. */
static void add_item(struct walk *walk, struct xp_snapshot_item item)
{
	const struct process *process = &walk->process;

	item.page_table = process->page_table;
	item.pid = process->pid;
	item.start_time = process->start_time;
	item.exec_id = process->exec_id;
	put_item(walk, &item);
	if (process->has_user_page_table) {
		item.page_table |= kpti_user_bit(walk);
		put_item(walk, &item);
	}
}

/* From the first page of an ELF file, if the process has that in memory. Otherwise identity stays empty. */
static void read_build_id(struct walk *walk, uint64_t address, char identity[XP_IDENTITY_SIZE])
{
	union {
		Elf64_Ehdr header;
		uint8_t bytes[XP_PAGE_SIZE];
	} page;
	Elf64_Phdr segment;

	if (!xp_space_read(&walk->guest->space, walk->process.page_table, address, &page, sizeof(page)))
		return;
	if (memcmp(page.bytes, ELFMAG, SELFMAG) != 0 || page.bytes[EI_CLASS] != ELFCLASS64)
		return;
	for (size_t i = 0; i < page.header.e_phnum && !*identity; i++) {
		const uint64_t at = page.header.e_phoff + i * sizeof(segment);

		if (at > sizeof(page) - sizeof(segment))
			return;
		memcpy(&segment, page.bytes + at, sizeof(segment));
		if (segment.p_type == PT_NOTE && segment.p_offset < sizeof(page))
			xp_identity_in_notes(page.bytes + segment.p_offset,
					     MIN(segment.p_filesz, sizeof(page) - segment.p_offset), identity);
		walk->areas.steps += STEPS_PER_SEGMENT;
	}
}

/* A file's build-id, or else its size. */
static void identify(struct walk *walk, uint64_t inode, char identity[XP_IDENTITY_SIZE])
{
	*identity = 0;
	if (inode == walk->process.header_inode)
		read_build_id(walk, walk->process.header_address, identity);
	if (!*identity)
		snprintf(identity, XP_IDENTITY_SIZE, "~%" PRIu64, member(walk, inode, XP_INODE_SIZE));
}

/* Add a struct vm_area_struct, if it is code. */
static void add_area(void *context, uint64_t area)
{
	struct walk *walk = context;
	struct process *process = &walk->process;
	struct xp_snapshot_item item = {
		.start = member(walk, area, XP_AREA_START),
		.end = member(walk, area, XP_AREA_END),
		.offset = member(walk, area, XP_AREA_PAGE_OFFSET) * XP_PAGE_SIZE,
	};
	const uint64_t file = member(walk, area, XP_AREA_FILE);
	char path[PATH_MAX];
	char identity[XP_IDENTITY_SIZE];

	if (member(walk, area, XP_AREA_MM) != process->mm || item.start >= item.end)
		return;
	if (file && !item.offset) {
		process->header_inode = member(walk, file, XP_FILE_INODE);
		process->header_address = item.start;
	}
	if (!(member(walk, area, XP_AREA_FLAGS) & XP_VM_EXEC))
		return;
	if (file) {
		item.name = xp_guest_file_path(walk->guest, file, path);
		walk->areas.steps += STEPS_PER_PATH;
		identify(walk, member(walk, file, XP_FILE_INODE), identity);
		item.identity = identity;
	} else {
		item.name = item.start == member(walk, process->mm, XP_MM_VDSO) ? "[vdso]" : "[anon]";
		item.identity = "?";
	}
	if (item.name)
		add_item(walk, item);
}

/* With KPTI the next page is its table for user mode. Without, that may be another process's. PV has no KPTI. */
static bool has_user_page_table(const struct walk *walk, uint64_t page_table)
{
	const uint64_t user_bit = kpti_user_bit(walk);

	if (!user_bit || walk->guest->is_pv || (page_table & user_bit))
		return false;
	return xp_space_maps_same_program(&walk->guest->space, page_table, page_table | user_bit);
}

static void add_process(struct walk *walk, uint64_t task)
{
	struct xp_guest *guest = walk->guest;
	const uint64_t mm = member(walk, task, XP_TASK_MM);
	const uint64_t table_address = member(walk, mm, XP_MM_PAGE_TABLE);
	uint64_t page_table;
	char name[XP_TASK_NAME_SIZE];

	/* A kernel thread has no address space. */
	if (!xp_space_is_kernel_address(&guest->space, table_address))
		return;
	if (!xp_space_translate(&guest->space, 0, table_address, &page_table))
		return;
	walk->process = (struct process){
		.mm = mm,
		.page_table = page_table,
		.pid = member(walk, task, XP_TASK_PID),
		.start_time = member(walk, task, XP_TASK_START_TIME),
		.exec_id = member(walk, task, XP_TASK_EXEC_ID),
		.has_user_page_table = has_user_page_table(walk, page_table),
	};
	xp_guest_string(guest, task + guest->members[XP_TASK_NAME].offset, name, sizeof(name));
	add_item(walk, (struct xp_snapshot_item){.name = name, .identity = ""});
	xp_guest_visit_areas(&walk->areas, mm);
}

void xp_guest_list_processes(struct xp_guest *guest, struct xp_buffer *items)
{
	const uint64_t head = guest->addresses[XP_AT_INIT_TASK] + guest->members[XP_TASK_LIST].offset;
	struct walk walk = {.guest = guest, .items = items};
	uint64_t task = 0;

	walk.areas = (struct xp_area_walk){.guest = guest, .last = UINT64_MAX, .visit = add_area, .context = &walk};
	for (int i = 0; i < MAX_TASKS && walk.areas.steps < XP_MAX_STEPS; i++) {
		task = xp_guest_next(guest, head, task, XP_TASK_LIST);
		if (!task)
			break;
		add_process(&walk, task);
	}
	xp_buffer_free(&walk.scratch);
}
