// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a guest's virtual memory, with a cache of its pages and a limit on how many are read. */
#include "capture/introspection/space.h"

void xp_space_forget(struct xp_space *space, size_t budget)
{
	xp_interner_clear(&space->frames);
	space->pages.size = 0;
	space->budget = budget;
}

/* Read a frame into the cache. Returns its index there, or XP_NONE. */
static uint32_t fetch_frame(struct xp_space *space, uint64_t frame)
{
	bool is_readable = false;

	if (!space->budget || !xp_buffer_reserve(&space->pages, XP_PAGE_SIZE))
		return XP_NONE;

	const uint32_t index = xp_intern(&space->frames, &frame, sizeof(frame));

	if (index == XP_NONE)
		return XP_NONE;
	space->budget--;
	space->source.read(space->source.context, &frame, 1, space->pages.data + space->pages.size, &is_readable);
	if (is_readable) {
		space->frames.entries.items[index].value = 1 + space->pages.size;
		space->pages.size += XP_PAGE_SIZE;
	}
	return index;
}

/* An xp_page_getter, whose context is the space. */
static const uint8_t *get_page(void *context, uint64_t physical)
{
	struct xp_space *space = context;
	const uint64_t frame = physical / XP_PAGE_SIZE;
	uint32_t index = xp_intern_find(&space->frames, &frame, sizeof(frame));

	if (index == XP_NONE)
		index = fetch_frame(space, frame);
	if (index == XP_NONE)
		return NULL;

	const uint64_t place = space->frames.entries.items[index].value;

	return place ? space->pages.data + place - 1 : NULL;
}

bool xp_space_keep_kernel_half(struct xp_space *space, uint64_t page_table)
{
	const uint8_t *top = get_page(space, page_table);

	space->has_kernel_table = top != NULL;
	if (!top)
		return false;
	memcpy(space->kernel_table, top, XP_PAGE_SIZE);
	return true;
}

bool xp_space_maps_same_program(struct xp_space *space, uint64_t page_table, uint64_t other)
{
	/* Fetching the second may move the first, so that is looked up again. */
	if (!get_page(space, page_table))
		return false;

	const uint8_t *other_top = get_page(space, other);

	return other_top && space->arch->maps_same_program(get_page(space, page_table), other_top);
}

bool xp_space_is_kernel_address(const struct xp_space *space, uint64_t address)
{
	return address >= space->arch->kernel_start;
}

bool xp_space_translate(struct xp_space *space, uint64_t page_table, uint64_t address, uint64_t *physical)
{
	const struct xp_arch *arch = space->arch;
	const bool is_kernel = xp_space_is_kernel_address(space, address);

	if (!is_kernel && address >= arch->user_end)
		return false;

	const uint8_t *top = is_kernel && space->has_kernel_table ? space->kernel_table : get_page(space, page_table);

	if (!top)
		return false;
	return arch->walk_page_table(top, address, get_page, space, physical);
}

bool xp_space_read(struct xp_space *space, uint64_t page_table, uint64_t address, void *out, size_t size)
{
	for (size_t done = 0; done < size;) {
		uint64_t physical;

		if (!xp_space_translate(space, page_table, address + done, &physical))
			return false;

		const uint8_t *page = get_page(space, physical);
		const size_t offset = physical % XP_PAGE_SIZE;
		const size_t part = MIN(size - done, XP_PAGE_SIZE - offset);

		if (!page)
			return false;
		memcpy((uint8_t *)out + done, page + offset, part);
		done += part;
	}
	return true;
}

bool xp_space_read_kernel(struct xp_space *space, uint64_t address, void *out, size_t size)
{
	if (!xp_space_is_kernel_address(space, address))
		return false;
	return xp_space_read(space, 0, address, out, size);
}

/* The frames of the pages from an address on, up to the first that is not mapped. Returns how many. */
static size_t translate_run(struct xp_space *space, uint64_t address, size_t most, uint64_t *frames)
{
	size_t count = 0;

	while (count < most && space->budget) {
		uint64_t physical;

		if (!xp_space_translate(space, 0, address + count * XP_PAGE_SIZE, &physical))
			break;
		frames[count++] = physical / XP_PAGE_SIZE;

		/* The walk may have spent the last of it. */
		if (space->budget)
			space->budget--;
	}
	return count;
}

/* Read a run of mapped pages, past the cache; or else give one page of zeros. Returns how many pages it has written. */
static size_t read_run(struct xp_space *space, uint64_t address, size_t most, uint8_t *out, bool *is_whole)
{
	uint64_t frames[XP_MAX_BATCH];
	bool readable[XP_MAX_BATCH] = {false};
	const size_t nr_mapped = translate_run(space, address, MIN(most, XP_MAX_BATCH), frames);
	const size_t count = MAX(nr_mapped, 1);

	if (nr_mapped)
		space->source.read(space->source.context, frames, nr_mapped, out, readable);
	for (size_t i = 0; i < count; i++) {
		if (readable[i])
			continue;
		memset(out + i * XP_PAGE_SIZE, 0, XP_PAGE_SIZE);
		*is_whole = false;
	}
	return count;
}

bool xp_space_append(struct xp_space *space, uint64_t address, size_t size, struct xp_buffer *out)
{
	const size_t offset = address % XP_PAGE_SIZE;
	const size_t nr_pages = howmany(offset + size, XP_PAGE_SIZE);
	bool is_whole = true;

	if (!xp_space_is_kernel_address(space, address) || !xp_buffer_reserve(out, nr_pages * XP_PAGE_SIZE))
		return false;

	uint8_t *start = out->data + out->size;

	for (size_t done = 0; done < nr_pages;)
		done += read_run(space, address - offset + done * XP_PAGE_SIZE, nr_pages - done,
				 start + done * XP_PAGE_SIZE, &is_whole);
	if (offset)
		memmove(start, start + offset, size);
	out->size += size;
	return is_whole;
}

void xp_space_free(struct xp_space *space)
{
	xp_interner_free(&space->frames);
	xp_buffer_free(&space->pages);
}
