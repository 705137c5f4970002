// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks arm64's page tables. Levels count up from the last, which is 1, as on x86. */
#include "arch/arm64/paging.h"

#define ENTRY_ADDRESS UINT64_C(0x0000fffffffff000)
#define ENTRY_NO_KERNEL_CODE (UINT64_C(1) << 53)
#define TABLE_NO_KERNEL_CODE (UINT64_C(1) << 59)
/* No module and no trampoline is as long as a kernel. */
#define LEAST_TEXT_SIZE (UINT64_C(1) << 20)

enum { ENTRY_VALID = 1 << 0, ENTRY_NO_BLOCK = 1 << 1, ENTRY_TYPE_SHIFT = 2, ENTRY_TYPE_MASK = 7 };
enum { ENTRY_SIZE = 8, PAGE_BITS = 12, LEVEL_BITS = 9, ENTRIES_PER_TABLE = 1 << LEVEL_BITS, LARGEST_BLOCK_LEVEL = 3 };
/* Linux numbers its two types of cached memory first. */
enum { NR_CACHED_TYPES = 2 };
/* A hostile table may be its own child. */
enum { MAX_TABLES = 1024 };

static unsigned int shift_of(unsigned int level)
{
	return PAGE_BITS + LEVEL_BITS * (level - 1);
}

static bool is_table(uint64_t entry, unsigned int level)
{
	return level > 1 && (entry & ENTRY_VALID) && (entry & ENTRY_NO_BLOCK);
}

/* Our mapping is cached. If the guest's were not, a read could leave a stale line in the cache for it. */
static bool is_cached_memory(uint64_t entry, unsigned int level)
{
	if (!(entry & ENTRY_VALID) || level > LARGEST_BLOCK_LEVEL || (level == 1 && !(entry & ENTRY_NO_BLOCK)))
		return false;
	return (entry >> ENTRY_TYPE_SHIFT & ENTRY_TYPE_MASK) < NR_CACHED_TYPES;
}

static bool walk(unsigned int top_level, const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
		 uint64_t *physical)
{
	const uint8_t *table = top;

	for (unsigned int level = top_level; table; level--) {
		const size_t index = (address >> shift_of(level)) % ENTRIES_PER_TABLE;
		const uint64_t entry = xp_load(table + index * ENTRY_SIZE, ENTRY_SIZE);
		const uint64_t offset_mask = (UINT64_C(1) << shift_of(level)) - 1;

		if (!is_table(entry, level)) {
			*physical = (entry & ENTRY_ADDRESS & ~offset_mask) | (address & offset_mask);
			return is_cached_memory(entry, level);
		}
		table = get_page(context, entry & ENTRY_ADDRESS);
	}
	return false;
}

bool xp_arm64_walk_four_levels(const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
			       uint64_t *physical)
{
	return walk(4, top, address, get_page, context, physical);
}

bool xp_arm64_walk_three_levels(const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
				uint64_t *physical)
{
	return walk(3, top, address, get_page, context, physical);
}

/* A pass over the kernel's mappings, in the order of their addresses. */
struct search {
	xp_page_getter *get_page;
	void *context;
	unsigned int nr_tables;
	uint64_t start, end; /* of the latest run of code */
	uint64_t best_size, best_end;
};

/* The text has its read-only data right behind it. Early in the boot, the whole image is code and has none. */
static void take_mapping(struct search *search, uint64_t address, unsigned int level, uint64_t entry)
{
	const bool follows_code = address == search->end;

	if (!(entry & ENTRY_NO_KERNEL_CODE)) {
		if (!follows_code)
			search->start = address;
		search->end = address + (UINT64_C(1) << shift_of(level));
	} else if (follows_code && search->end - search->start > search->best_size) {
		search->best_size = search->end - search->start;
		search->best_end = search->end;
	}
}

/* The table maps the addresses from base on. */
static void search_table(struct search *search, uint64_t table, unsigned int level, uint64_t base, size_t first)
{
	const uint8_t *page = search->nr_tables++ < MAX_TABLES ? search->get_page(search->context, table) : NULL;
	uint64_t entries[ENTRIES_PER_TABLE];

	if (!page)
		return;
	memcpy(entries, page, sizeof(entries));
	for (size_t index = first; index < ENTRIES_PER_TABLE; index++) {
		const uint64_t entry = le64toh(entries[index]);
		const uint64_t address = base + ((uint64_t)index << shift_of(level));

		if (!is_table(entry, level)) {
			if (is_cached_memory(entry, level))
				take_mapping(search, address, level, entry);
		} else if (!(entry & TABLE_NO_KERNEL_CODE)) {
			search_table(search, entry & ENTRY_ADDRESS, level - 1, address, 0);
		}
	}
}

/* The lower half of the top-level table maps all RAM, and never code. */
static uint64_t find_text(unsigned int top_level, uint64_t table, xp_page_getter *get_page, void *context)
{
	struct search search = {.get_page = get_page, .context = context, .best_size = LEAST_TEXT_SIZE};

	search_table(&search, table, top_level, UINT64_MAX << shift_of(top_level + 1), ENTRIES_PER_TABLE / 2);
	return search.best_end;
}

uint64_t xp_arm64_find_text_in_four_levels(uint64_t table, xp_page_getter *get_page, void *context)
{
	return find_text(4, table, get_page, context);
}

uint64_t xp_arm64_find_text_in_three_levels(uint64_t table, xp_page_getter *get_page, void *context)
{
	return find_text(3, table, get_page, context);
}
