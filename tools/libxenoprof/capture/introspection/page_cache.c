// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A guest's page cache: which file a frame belongs to, and which frames a file has.
 * It outlasts the processes that mapped those files, and holds much that they never touched.
 */
#include "capture/introspection/linux.h"

/* The low bits of a struct page's words: it is not the first of its folio; its memory is not a file's. */
enum { PAGE_IS_TAIL = 1, CACHE_FLAGS_MASK = 3 };
/* An XArray's entry is a page, or with this tag a node; a small one with it stands for another slot of its node. */
enum { ENTRY_TAG_MASK = 3, ENTRY_TAG_INTERNAL = 2, ENTRY_TAG_BITS = 2, LEAST_NODE = 4096, MAX_HEIGHT = 16 };
/* A folio has at most 1 GiB. */
#define MAX_FOLIO_PAGES (UINT64_C(1) << 18)

/* KASLR moves these two, and then a variable says where they are. */
static uint64_t base_of(struct xp_guest *guest, enum xp_guest_symbol variable, uint64_t unmoved)
{
	const uint64_t address = guest->addresses[variable];

	return address ? xp_guest_word(guest, address, sizeof(uint64_t)) : unmoved;
}

/*
 * On Arm they move with the release too. But the first process has its task in the direct map, and its stack in pages
 * whose struct page are listed.
 */
static void derive_bases(struct xp_guest *guest)
{
	const uint64_t head = guest->addresses[XP_AT_INIT_TASK] + guest->members[XP_TASK_LIST].offset;
	const uint64_t task = xp_guest_next(guest, head, 0, XP_TASK_LIST);
	const uint64_t area = xp_guest_member(guest, task, XP_TASK_STACK_AREA);
	const uint64_t page = xp_guest_word(guest, xp_guest_member(guest, area, XP_STACK_AREA_PAGES), sizeof(page));
	uint64_t of_task, of_stack;

	if (!page || !xp_space_translate(&guest->space, 0, task, &of_task))
		return;
	if (!xp_space_translate(&guest->space, 0, xp_guest_member(guest, task, XP_TASK_STACK), &of_stack))
		return;
	guest->direct_map = task - of_task;
	guest->page_array = page - of_stack / XP_PAGE_SIZE * guest->page_struct_size;
}

/* False if the cache cannot be read. */
static bool find_bases(struct xp_guest *guest)
{
	const struct xp_arch *arch = guest->space.arch;

	if (!guest->page_struct_size)
		return false;
	if (arch->linux_page_array) {
		guest->page_array = base_of(guest, XP_AT_PAGE_ARRAY_BASE, arch->linux_page_array);
		guest->direct_map = base_of(guest, XP_AT_DIRECT_MAP_BASE, arch->linux_direct_map);
	} else if (!guest->page_array) {
		derive_bases(guest);
	}
	return guest->page_array != 0;
}

static uint64_t address_of_frame(const struct xp_guest *guest, uint64_t frame)
{
	return guest->direct_map + frame * XP_PAGE_SIZE;
}

/* A tail has the address of its folio, or in later kernels a mask that gives that from its own. */
static uint64_t folio_of(struct xp_guest *guest, uint64_t page)
{
	const uint64_t head = xp_guest_member(guest, page, XP_PAGE_HEAD);

	if (!(head & PAGE_IS_TAIL))
		return page;
	return head - PAGE_IS_TAIL < page ? head - PAGE_IS_TAIL : page & head;
}

static uint64_t slot_of(struct xp_guest *guest, uint64_t node, uint64_t index)
{
	return xp_guest_word(guest, node + guest->members[XP_NODE_SLOTS].offset + index * sizeof(uint64_t),
			     sizeof(uint64_t));
}

/* What the tree has for that page of the file. The caller checks that it is the right folio. */
static uint64_t find_entry(struct xp_guest *guest, uint64_t cache, uint64_t index)
{
	const uint64_t nr_slots = guest->members[XP_NODE_SLOTS].size / sizeof(uint64_t);
	uint64_t entry = xp_guest_member(guest, cache, XP_CACHE_PAGES);

	for (int height = 0; height < MAX_HEIGHT && nr_slots; height++) {
		if ((entry & ENTRY_TAG_MASK) != ENTRY_TAG_INTERNAL || entry < LEAST_NODE)
			break;

		const uint64_t node = entry - ENTRY_TAG_INTERNAL;
		const uint64_t shift = xp_guest_member(guest, node, XP_NODE_SHIFT) % (sizeof(index) * CHAR_BIT);

		entry = slot_of(guest, node, (index >> shift) % nr_slots);
		if ((entry & ENTRY_TAG_MASK) == ENTRY_TAG_INTERNAL && entry >> ENTRY_TAG_BITS < nr_slots)
			entry = slot_of(guest, node, entry >> ENTRY_TAG_BITS);
	}
	return entry & ENTRY_TAG_MASK ? 0 : entry;
}

/* The struct page that has those bytes, or 0. */
static uint64_t find_page(struct xp_guest *guest, uint64_t cache, uint64_t index)
{
	const uint64_t folio = find_entry(guest, cache, index);
	const uint64_t within = index - xp_guest_member(guest, folio, XP_PAGE_INDEX);
	const uint64_t page = folio + within * guest->page_struct_size;

	if (!folio || xp_guest_member(guest, folio, XP_PAGE_CACHE) != cache)
		return 0;
	if (within >= MAX_FOLIO_PAGES || folio_of(guest, page) != folio)
		return 0;
	return xp_guest_member(guest, folio, XP_PAGE_FLAGS) & guest->uptodate_flag ? page : 0;
}

bool xp_guest_frame_owner(struct xp_guest *guest, const struct xenoprof_code_page *code, uint64_t *inode,
			  uint64_t *offset)
{
	if (!find_bases(guest))
		return false;

	const uint64_t page = guest->page_array + code->frame * guest->page_struct_size;
	const uint64_t folio = folio_of(guest, page);
	const uint64_t cache = xp_guest_member(guest, folio, XP_PAGE_CACHE);
	const uint64_t index = xp_guest_member(guest, folio, XP_PAGE_INDEX) + (page - folio) / guest->page_struct_size;
	const uint64_t word_at = address_of_frame(guest, code->frame) + XENOPROF_CODE_WORD_AT;

	if (!cache || (cache & CACHE_FLAGS_MASK))
		return false;
	if (folio != page && find_page(guest, cache, index) != page)
		return false;
	if (xp_guest_word(guest, word_at, sizeof(code->word)) != code->word)
		return false;
	*inode = xp_guest_member(guest, cache, XP_CACHE_INODE);
	*offset = index * XP_PAGE_SIZE;
	return *inode != 0;
}

void xp_guest_read_cached(struct xp_guest *guest, uint64_t inode, uint64_t first, size_t count, uint8_t *pages,
			  bool *is_read)
{
	const uint64_t cache = find_bases(guest) ? xp_guest_member(guest, inode, XP_INODE_CACHE) : 0;
	uint64_t addresses[XP_MAX_BATCH] = {0};

	for (size_t i = 0; cache && i < count; i++) {
		const uint64_t page = find_page(guest, cache, first + i);

		if (page)
			addresses[i] = address_of_frame(guest, (page - guest->page_array) / guest->page_struct_size);
	}
	xp_space_read_pages(&guest->space, addresses, count, pages, is_read);
}
