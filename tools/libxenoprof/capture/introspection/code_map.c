// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a process's mappings from pages of its code, from its main program, and from its areas or its parent's. */
#include "capture/introspection/code_map.h"
#include "symbols/libelf.h"

/* Beyond these, a process begins afresh. */
enum { MAX_MAPPINGS = 4096, MAX_PAGES = 1 << 16 };
/* What is left of XP_MAX_STEPS to find one area. A list of them may have 65,530. */
enum { AREA_STEPS = 1 << 16 };

/* A search for the area that holds an address. */
struct search {
	const struct xp_code_clues *clues;
	uint64_t mm, address;
	struct xp_guest_code code; /* its end is 0 until it is found */
};

static struct xp_guest_code *known_at(struct xp_code_map *map, uint64_t address)
{
	xp_each (code, &map->items)
		if (address >= code->start && address < code->end)
			return code;
	return NULL;
}

static bool agree(const struct xp_guest_code *a, const struct xp_guest_code *b)
{
	if (a->end <= b->start || b->end <= a->start)
		return true;
	return a->file == b->file && a->start - a->offset == b->start - b->offset;
}

/* Take in a mapping that is known to hold the address. */
static void add_code(struct xp_code_map *map, const struct xp_guest_code *code, uint64_t address)
{
	struct xp_guest_code *known = known_at(map, address);
	size_t nr_kept = 0;

	if (known && agree(known, code)) {
		known->seen_in = MAX(known->seen_in, code->seen_in);
		return;
	}
	xp_each (old, &map->items)
		if (agree(old, code) && map->items.count < MAX_MAPPINGS)
			map->items.items[nr_kept++] = *old;
	if (nr_kept < map->items.count) {
		map->is_replaced = true;
		xp_interner_clear(&map->pages);
	}
	map->items.count = nr_kept;

	struct xp_guest_code *slot = xp_push(&map->items);

	if (slot)
		*slot = *code;
}

/* A loader maps a segment whole, so one page of it shows where the rest is. */
static struct xp_guest_code segment_around(struct xp_guest_file *file, uint64_t page, uint64_t offset)
{
	struct xp_guest_code code = {.start = page, .end = page + XP_PAGE_SIZE, .offset = offset, .file = file};
	GElf_Phdr segment;

	for (int index = 0; xp_elf_next_segment(file->image.elf, PT_LOAD, &index, &segment);) {
		const uint64_t first = segment.p_offset & ~(XP_PAGE_SIZE - 1);
		const uint64_t size = roundup(segment.p_offset - first + segment.p_filesz, XP_PAGE_SIZE);
		const uint64_t start = page - (offset - first);

		if ((segment.p_flags & PF_X) && offset - first < size && start <= page && start + size > page)
			return (struct xp_guest_code){
				.start = start, .end = start + size, .offset = first, .file = file};
	}
	return code;
}

static void take_area(void *context, uint64_t area)
{
	struct search *search = context;
	struct xp_guest *guest = search->clues->files->guest;
	const uint64_t file = xp_guest_member(guest, area, XP_AREA_FILE);
	struct xp_guest_code code = {
		.start = xp_guest_member(guest, area, XP_AREA_START),
		.end = xp_guest_member(guest, area, XP_AREA_END),
		.offset = xp_guest_member(guest, area, XP_AREA_PAGE_OFFSET) * XP_PAGE_SIZE,
		.seen_in = search->clues->round,
	};

	if (search->address < code.start || search->address >= code.end)
		return;
	if (xp_guest_member(guest, area, XP_AREA_MM) != search->mm)
		return;
	if (!(xp_guest_member(guest, area, XP_AREA_FLAGS) & XP_VM_EXEC))
		return;
	if (file)
		code.file = xp_guest_file(search->clues->files, xp_guest_member(guest, file, XP_FILE_INODE), file);
	else
		code.offset = code.start;
	if (code.file || !file)
		search->code = code;
}

static bool add_area(struct xp_code_map *map, const struct xp_code_clues *clues, uint64_t mm, uint64_t address)
{
	struct search search = {.clues = clues, .mm = mm, .address = address};
	struct xp_area_walk walk = {
		.guest = clues->files->guest,
		.from = address,
		.last = address,
		.visit = take_area,
		.context = &search,
		.steps = XP_MAX_STEPS - AREA_STEPS,
	};

	xp_guest_visit_areas(&walk, mm);
	if (search.code.end)
		add_code(map, &search.code, address);
	return search.code.end != 0;
}

static bool add_own_area(struct xp_code_map *map, const struct xp_code_clues *clues, uint64_t address)
{
	return xp_task_lives(clues->files->guest, clues->task) &&
	       add_area(map, clues, clues->task->process.mm, address);
}

/* A child of fork() has its parent's mappings, and none of their pages until it touches them. */
static bool add_parents_area(struct xp_code_map *map, const struct xp_code_clues *clues, uint64_t address)
{
	struct xp_guest *guest = clues->files->guest;
	const struct xp_guest_task *task = clues->task;
	const uint64_t mm = xp_guest_member(guest, task->parent, XP_TASK_MM);

	if (!task->knows_space || xp_guest_member(guest, task->parent, XP_TASK_EXEC_ID) != task->process.exec_id)
		return false;
	if (xp_guest_member(guest, mm, XP_MM_STACK_START) != task->stack_start)
		return false;
	return add_area(map, clues, mm, address);
}

static bool add_vdso(struct xp_code_map *map, const struct xp_code_clues *clues, uint64_t address)
{
	const uint64_t start = clues->task->vdso;

	if (!start || address - start >= XP_MAX_VDSO_SIZE)
		return false;

	struct xp_guest_file *vdso = xp_guest_vdso(clues->files, start <= UINT32_MAX);

	if (!vdso || address - start >= vdso->key.size)
		return false;

	const struct xp_guest_code code = {
		.start = start,
		.end = start + vdso->key.size,
		.file = vdso,
		.seen_in = UINT64_MAX,
	};

	add_code(map, &code, address);
	return true;
}

/* A page that is no file's may be generated code, or a copy that a debugger has made of a file's. */
static void take_page(struct xp_code_map *map, const struct xp_code_clues *clues, const struct xenoprof_code_page *page)
{
	uint64_t inode, offset;

	if (xp_intern_find(&map->pages, page, sizeof(*page)) != XP_NONE)
		return;

	const bool has_owner = xp_guest_frame_owner(clues->files->guest, page, &inode, &offset);
	struct xp_guest_file *file = has_owner ? xp_guest_file(clues->files, inode, 0) : NULL;

	if (file) {
		const struct xp_guest_code code = segment_around(file, page->address, offset);

		add_code(map, &code, page->address);
	} else if (!add_vdso(map, clues, page->address)) {
		add_own_area(map, clues, page->address);
	}
	if (map->pages.entries.count >= MAX_PAGES)
		xp_interner_clear(&map->pages);
	xp_intern(&map->pages, page, sizeof(*page));
}

/* The kernel notes where a program's code begins and ends, and that fits only the file which was loaded. */
static bool add_program(struct xp_code_map *map, const struct xp_code_clues *clues, uint64_t address)
{
	const struct xp_guest_task *task = clues->task;
	GElf_Phdr segment;

	if (address < task->code_start || address >= task->code_end)
		return false;

	struct xp_guest_file *file = xp_guest_file(clues->files, task->program, 0);

	for (int index = 0; file && xp_elf_next_segment(file->image.elf, PT_LOAD, &index, &segment);) {
		if (!(segment.p_flags & PF_X) || segment.p_filesz != task->code_end - task->code_start)
			continue;

		struct xp_guest_code code = segment_around(file, task->code_start & ~(XP_PAGE_SIZE - 1),
							   segment.p_offset & ~(XP_PAGE_SIZE - 1));

		code.seen_in = UINT64_MAX;
		add_code(map, &code, address);
		return true;
	}
	return false;
}

static void find_out(struct xp_code_map *map, const struct xp_code_clues *clues, uint64_t address)
{
	if (add_program(map, clues, address) || add_vdso(map, clues, address))
		return;

	if (!add_own_area(map, clues, address))
		add_parents_area(map, clues, address);
}

void xp_code_map_learn(struct xp_code_map *map, const struct xp_code_clues *clues)
{
	for (size_t i = 0; i < clues->nr_pages; i++)
		if (!known_at(map, clues->pages[i].address))
			take_page(map, clues, &clues->pages[i]);
}

const struct xp_guest_code *xp_code_map_find(struct xp_code_map *map, const struct xp_code_clues *clues,
					     uint64_t address)
{
	const struct xp_guest_code *known = known_at(map, address);

	if (known && known->seen_in == UINT64_MAX)
		return known;
	for (size_t i = 0; i < clues->nr_pages; i++)
		if (address - clues->pages[i].address < XP_PAGE_SIZE)
			take_page(map, clues, &clues->pages[i]);

	known = known_at(map, address);
	if (!known)
		find_out(map, clues, address);
	else if (clues->is_polled && known->seen_in < clues->round)
		add_own_area(map, clues, address);
	return known_at(map, address);
}

void xp_code_map_free(struct xp_code_map *map)
{
	free(map->items.items);
	xp_interner_free(&map->pages);
}
