// SPDX-License-Identifier: GPL-2.0-or-later
/* x86-64 page tables of four levels. */
#include "capture/introspection/space.h"

#define PTE_ADDRESS UINT64_C(0x000ffffffffff000)

enum { PTE_PRESENT = 1 << 0, PTE_UNCACHED = 3 << 3, PTE_LARGE = 1 << 7, PAGE_BITS = 12, LEVEL_BITS = 9, ENTRIES = 512 };

void xp_space_forget(struct xp_space *space, size_t budget)
{
	xp_interner_clear(&space->frames);
	space->pages.size = 0;
	space->budget = budget;
}

/* Good until the next call. */
static const uint8_t *page_at(struct xp_space *space, uint64_t physical)
{
	const uint64_t frame = physical >> PAGE_BITS;
	uint32_t index = xp_intern_find(&space->frames, &frame, sizeof(frame));

	if (index == XP_NONE) {
		bool readable = false;

		if (!space->budget || !xp_buffer_reserve(&space->pages, XP_PAGE_SIZE) ||
		    (index = xp_intern(&space->frames, &frame, sizeof(frame))) == XP_NONE)
			return NULL;
		space->budget--;
		space->source.read(space->source.context, &frame, 1, space->pages.data + space->pages.size, &readable);
		space->frames.entries.items[index].value = readable ? space->pages.size + 1 : 0;
		space->pages.size += readable ? XP_PAGE_SIZE : 0;
	}

	const uint64_t place = space->frames.entries.items[index].value;

	return place ? space->pages.data + place - 1 : NULL;
}

bool xp_space_keep_kernel_half(struct xp_space *space, uint64_t root)
{
	const uint8_t *top = page_at(space, root);

	space->has_kernel_half = top;
	if (top)
		memcpy(space->kernel_half, top + XP_PAGE_SIZE / 2, sizeof(space->kernel_half));
	return top;
}

bool xp_space_translate(struct xp_space *space, uint64_t root, uint64_t address, uint64_t *physical)
{
	uint64_t table = root;

	if (address >> 47 && address >> 47 != 0x1ffff)
		return false;
	for (unsigned int level = 4;; level--) {
		const unsigned int shift = PAGE_BITS + LEVEL_BITS * (level - 1);
		const size_t index = address >> shift & (ENTRIES - 1);
		const bool kept = level == 4 && space->has_kernel_half && index >= ENTRIES / 2;
		const uint8_t *page = kept ? NULL : page_at(space, table);
		const uint64_t entry = kept   ? space->kernel_half[index - ENTRIES / 2]
				       : page ? xp_load(page + 8 * index, 8)
					      : 0;
		const uint64_t within = (UINT64_C(1) << shift) - 1;

		/* What the guest maps uncached may be a device. */
		if (!(entry & PTE_PRESENT) || (entry & PTE_UNCACHED))
			return false;
		if (level == 1 || (entry & PTE_LARGE)) {
			*physical = (entry & PTE_ADDRESS & ~within) | (address & within);
			return level < 4;
		}
		table = entry & PTE_ADDRESS;
	}
}

bool xp_space_read(struct xp_space *space, uint64_t root, uint64_t address, void *out, size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		uint64_t physical;
		const uint8_t *page =
			xp_space_translate(space, root, address + done, &physical) ? page_at(space, physical) : NULL;

		if (!page)
			return false;
		part = MIN(size - done, XP_PAGE_SIZE - physical % XP_PAGE_SIZE);
		memcpy((uint8_t *)out + done, page + physical % XP_PAGE_SIZE, part);
	}
	return true;
}

/* A run of mapped pages, or else one page of zeros. Returns how many pages it has written. */
static size_t read_run(struct xp_space *space, uint64_t address, size_t most, uint8_t *out, bool *whole)
{
	uint64_t frames[XP_MAX_BATCH];
	bool readable[XP_MAX_BATCH] = {false};
	size_t count = 0;

	for (; count < MIN(most, XP_MAX_BATCH) && space->budget &&
	       xp_space_translate(space, 0, address + count * XP_PAGE_SIZE, &frames[count]);
	     count++) {
		frames[count] >>= PAGE_BITS;
		space->budget -= !!space->budget;
	}
	if (count)
		space->source.read(space->source.context, frames, count, out, readable);
	for (size_t i = 0; i < MAX(count, 1); i++)
		if (!readable[i]) {
			memset(out + i * XP_PAGE_SIZE, 0, XP_PAGE_SIZE);
			*whole = false;
		}
	return MAX(count, 1);
}

bool xp_space_append(struct xp_space *space, uint64_t address, size_t size, struct xp_buffer *out)
{
	const size_t lead = address % XP_PAGE_SIZE, pages = howmany(lead + size, XP_PAGE_SIZE);
	bool whole = true;

	if (!(address >> 63) || !xp_buffer_reserve(out, pages * XP_PAGE_SIZE))
		return false;

	uint8_t *start = out->data + out->size;

	for (size_t done = 0; done < pages;)
		done += read_run(space, address - lead + done * XP_PAGE_SIZE, pages - done, start + done * XP_PAGE_SIZE,
				 &whole);
	if (lead)
		memmove(start, start + lead, size);
	out->size += size;
	return whole;
}

void xp_space_free(struct xp_space *space)
{
	xp_interner_free(&space->frames);
	xp_buffer_free(&space->pages);
}
