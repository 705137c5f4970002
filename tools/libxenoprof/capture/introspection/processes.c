// SPDX-License-Identifier: GPL-2.0-or-later
/* A guest's processes, each with its page-table root and its mappings of code. */
#include <elf.h>
#include <inttypes.h>

#include "capture/introspection/linux.h"

enum {
	MAX_TASKS = 1 << 17,
	MAX_STEPS = 1 << 22,
	MAX_ITEM_BYTES = 16 << 20,
	MAX_TREE_HEIGHT = 12,
	MAX_PATH_STEPS = 128,
	NAME_SIZE = 16
};
enum { AREA_EXECUTES = 1 << 2 };
/* The low bits of a pointer to a node of a maple tree. */
enum {
	NODE_FLAGS = 0xff,
	NODE_MARK = 2,
	NODE_TYPE_SHIFT = 3,
	NODE_LEAF = 1,
	NODE_RANGE = 2,
	NODE_GAP_RANGE = 3,
	MAX_SLOTS = 32
};

struct walk {
	struct xp_guest *guest;
	struct xp_buffer *items, item;
	size_t steps;

	/* The process in hand. */
	uint64_t mm, root, pid, birth, execs;
	bool has_user_root;
	uint64_t header_inode, header; /* the last mapping of a file's first page */
};

static uint64_t member(const struct walk *walk, uint64_t object, enum xp_member_id id)
{
	return xp_guest_member(walk->guest, object, id);
}

static void add_item(struct walk *walk, const struct xp_mapping *mapping, const char *name, const char *identity)
{
	for (unsigned int page = 0; page <= walk->has_user_root && walk->items->size < MAX_ITEM_BYTES; page++) {
		const uint64_t numbers[] = {walk->root + page * XP_PAGE_SIZE,
					    walk->pid,
					    mapping->start,
					    mapping->end,
					    mapping->offset,
					    walk->birth,
					    walk->execs};

		walk->item.size = 0;
		for (size_t i = 0; i < XP_COUNT(numbers); i++)
			xp_put_varint(&walk->item, numbers[i]);
		xp_put_string(&walk->item, name);
		xp_put_string(&walk->item, identity);
		xp_put_varint(walk->items, walk->item.size);
		xp_put(walk->items, walk->item.data, walk->item.size);
	}
}

/* Built from its end. Returns where it begins, or NULL. */
static const char *path_of(struct walk *walk, uint64_t file, char path[PATH_MAX])
{
	uint64_t entry = member(walk, file, XP_FILE_ENTRY),
		 mount = member(walk, file, XP_FILE_MOUNT) - walk->guest->members[XP_MOUNT_PUBLIC].offset;
	char *start = path + PATH_MAX - 1, name[NAME_MAX + 1];

	*start = 0;
	for (int i = 0; entry && i < MAX_PATH_STEPS; i++, walk->steps++) {
		if (entry == member(walk, mount, XP_MOUNT_ROOT)) {
			if (member(walk, mount, XP_MOUNT_PARENT) == mount)
				return *start ? start : NULL;
			entry = member(walk, mount, XP_MOUNT_POINT);
			mount = member(walk, mount, XP_MOUNT_PARENT);
			continue;
		}
		xp_guest_string(walk->guest, member(walk, entry, XP_ENTRY_NAME), name, sizeof(name));

		const size_t length = strlen(name);

		if (length >= (size_t)(start - path))
			break;
		start = memcpy(start - length, name, length);
		/* One that is in no directory, such as a memfd. */
		if (member(walk, entry, XP_ENTRY_PARENT) == entry)
			return start;
		*--start = '/';
		entry = member(walk, entry, XP_ENTRY_PARENT);
	}
	return NULL;
}

/* Its build-id, if the process has its first page at hand; or else "~" and its size. */
static void identify(struct walk *walk, uint64_t inode, char identity[XP_IDENTITY_SIZE])
{
	union {
		Elf64_Ehdr header;
		uint8_t bytes[XP_PAGE_SIZE];
	} page;
	Elf64_Phdr segment;

	*identity = 0;
	if (inode == walk->header_inode &&
	    xp_space_read(&walk->guest->space, walk->root, walk->header, &page, sizeof(page)) &&
	    !memcmp(page.bytes, ELFMAG, SELFMAG) && page.bytes[EI_CLASS] == ELFCLASS64)
		for (uint64_t i = 0, at = page.header.e_phoff;
		     !*identity && i < page.header.e_phnum && at <= sizeof(page) - sizeof(segment);
		     i++, at += sizeof(segment)) {
			memcpy(&segment, page.bytes + at, sizeof(segment));
			if (segment.p_type == PT_NOTE && segment.p_offset < sizeof(page))
				xp_identity_in_notes(page.bytes + segment.p_offset,
						     MIN(segment.p_filesz, sizeof(page) - segment.p_offset), identity);
			walk->steps += MAX_PATH_STEPS;
		}
	if (!*identity)
		snprintf(identity, XP_IDENTITY_SIZE, "~%" PRIu64, member(walk, inode, XP_INODE_SIZE));
}

static void add_area(struct walk *walk, uint64_t area)
{
	const struct xp_mapping mapping = {member(walk, area, XP_AREA_START), member(walk, area, XP_AREA_END),
					   member(walk, area, XP_AREA_PAGE) * XP_PAGE_SIZE, 0};
	const uint64_t file = member(walk, area, XP_AREA_FILE);
	char storage[PATH_MAX], identity[XP_IDENTITY_SIZE];

	if (member(walk, area, XP_AREA_MM) != walk->mm || mapping.start >= mapping.end)
		return;
	if (file && !mapping.offset) {
		walk->header_inode = member(walk, file, XP_FILE_INODE);
		walk->header = mapping.start;
	}
	if (!(member(walk, area, XP_AREA_FLAGS) & AREA_EXECUTES))
		return;
	if (!file) {
		add_item(walk, &mapping, mapping.start == member(walk, walk->mm, XP_MM_VDSO) ? "[vdso]" : "[anon]",
			 "?");
		return;
	}

	const char *path = path_of(walk, file, storage);

	identify(walk, member(walk, file, XP_FILE_INODE), identity);
	if (path)
		add_item(walk, &mapping, path, identity);
}

/* A slot holds the addresses up to its pivot; the slots in use end with the one that reaches last. */
static void add_areas(struct walk *walk, uint64_t pointer, uint64_t last, unsigned int height)
{
	const unsigned int type = (pointer & NODE_FLAGS) >> NODE_TYPE_SHIFT & 0xf;
	const struct xp_member_place *pivots =
		&walk->guest->members[type == NODE_GAP_RANGE ? XP_GAP_RANGE_PIVOTS : XP_RANGE_PIVOTS];
	const struct xp_member_place *slots =
		&walk->guest->members[type == NODE_GAP_RANGE ? XP_GAP_RANGE_SLOTS : XP_RANGE_SLOTS];
	const uint64_t node = pointer & ~(uint64_t)NODE_FLAGS;

	if (type < NODE_LEAF || type > NODE_GAP_RANGE || height > MAX_TREE_HEIGHT)
		return;
	for (uint64_t at = 0; at < MIN(slots->size, MAX_SLOTS * sizeof(at)) && walk->steps++ < MAX_STEPS;
	     at += sizeof(at)) {
		const uint64_t given =
			at < pivots->size ? xp_guest_word(walk->guest, node + pivots->offset + at, sizeof(at)) : last;
		const uint64_t pivot = given || !at ? given : last;
		const uint64_t slot = xp_guest_word(walk->guest, node + slots->offset + at, sizeof(at));

		if (slot && type == NODE_LEAF)
			add_area(walk, slot);
		else if (slot)
			add_areas(walk, slot, pivot, height + 1);
		if (pivot >= last)
			break;
	}
}

static void add_process(struct walk *walk, uint64_t task)
{
	struct xp_guest *guest = walk->guest;
	char name[NAME_SIZE];

	walk->mm = member(walk, task, XP_TASK_MM);

	const uint64_t table = member(walk, walk->mm, XP_MM_ROOT);

	if (!(table >> 63) || !xp_space_translate(&guest->space, 0, table, &walk->root))
		return;
	walk->pid = member(walk, task, XP_TASK_PID);
	walk->birth = member(walk, task, XP_TASK_BIRTH);
	walk->execs = member(walk, task, XP_TASK_EXECS);
	walk->header_inode = 0;
	/* A kernel that can do KPTI gives each process two pages. */
	walk->has_user_root = !guest->is_pv && guest->landmarks[XP_AT_PTI] && !(walk->root & XP_PAGE_SIZE);
	xp_guest_string(guest, task + guest->members[XP_TASK_NAME].offset, name, sizeof(name));
	add_item(walk, &(struct xp_mapping){0}, name, "");

	const uint64_t areas = member(walk, walk->mm, XP_MM_AREAS);

	if ((areas & 3) == NODE_MARK)
		add_areas(walk, areas, UINT64_MAX, 0);
}

void xp_guest_list_processes(struct xp_guest *guest, struct xp_buffer *items)
{
	const uint64_t head = guest->landmarks[XP_AT_INIT_TASK] + guest->members[XP_TASK_LIST].offset;
	struct walk walk = {.guest = guest, .items = items};
	uint64_t task = 0;

	for (int i = 0;
	     i < MAX_TASKS && walk.steps < MAX_STEPS && (task = xp_guest_next(guest, head, task, XP_TASK_LIST)); i++)
		add_process(&walk, task);
	xp_buffer_free(&walk.item);
}
