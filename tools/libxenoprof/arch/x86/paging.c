// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks x86-64's page tables. Level 4 or 5 is the top, and an entry of level 1 maps 4 KiB. */
#include "arch/x86/paging.h"

#define PTE_ADDRESS UINT64_C(0x000ffffffffff000)

enum { PTE_PRESENT = 1 << 0, PTE_WRITE_THROUGH = 1 << 3, PTE_CACHE_DISABLE = 1 << 4, PTE_LARGE = 1 << 7 };
enum { PTE_SIZE = 8, PAGE_BITS = 12, LEVEL_BITS = 9, ENTRIES_PER_TABLE = 1 << LEVEL_BITS, LARGEST_PAGE_LEVEL = 3 };

static bool walk(unsigned int top_level, const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
		 uint64_t *physical)
{
	const uint8_t *table = top;

	for (unsigned int level = top_level; table; level--) {
		const unsigned int shift = PAGE_BITS + LEVEL_BITS * (level - 1);
		const size_t index = (address >> shift) % ENTRIES_PER_TABLE;
		const uint64_t entry = xp_load(table + index * PTE_SIZE, PTE_SIZE);
		const uint64_t offset_mask = (UINT64_C(1) << shift) - 1;

		if (!(entry & PTE_PRESENT))
			return false;
		/* What a guest maps uncached may be a device, which a read could disturb. */
		if (entry & (PTE_WRITE_THROUGH | PTE_CACHE_DISABLE))
			return false;
		if (level > LARGEST_PAGE_LEVEL && (entry & PTE_LARGE))
			return false;
		if (level == 1 || (entry & PTE_LARGE)) {
			*physical = (entry & PTE_ADDRESS & ~offset_mask) | (address & offset_mask);
			return true;
		}
		table = get_page(context, entry & PTE_ADDRESS);
	}
	return false;
}

bool xp_x86_walk_page_table(const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
			    uint64_t *physical)
{
	return walk(4, top, address, get_page, context, physical);
}

bool xp_x86_walk_five_levels(const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
			     uint64_t *physical)
{
	return walk(5, top, address, get_page, context, physical);
}

/* The lower half is the program's. KPTI's two tables differ there only in who may execute it. */
bool xp_x86_maps_same_program(const uint8_t *top, const uint8_t *other)
{
	bool maps_anything = false;

	for (size_t index = 0; index < ENTRIES_PER_TABLE / 2; index++) {
		const uint64_t entry = xp_load(top + index * PTE_SIZE, PTE_SIZE);

		if ((entry ^ xp_load(other + index * PTE_SIZE, PTE_SIZE)) & (PTE_ADDRESS | PTE_PRESENT))
			return false;
		maps_anything |= entry & PTE_PRESENT;
	}
	return maps_anything;
}
