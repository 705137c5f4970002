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

/* Fill in the frames of those that are mapped, and mark them. Returns how many there are. */
static size_t translate_pages(struct xp_space *space, const uint64_t *addresses, size_t count, uint64_t *frames,
			      bool *is_mapped)
{
	size_t nr_mapped = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t physical;

		is_mapped[i] = xp_space_is_kernel_address(space, addresses[i]) &&
			       xp_space_translate(space, 0, addresses[i], &physical) && space->budget;
		if (!is_mapped[i])
			continue;
		frames[nr_mapped++] = physical / XP_PAGE_SIZE;
		space->budget--;
	}
	return nr_mapped;
}

void xp_space_read_pages(struct xp_space *space, const uint64_t *addresses, size_t count, uint8_t *pages, bool *is_read)
{
	uint64_t frames[XP_MAX_BATCH];
	bool readable[XP_MAX_BATCH] = {false};
	size_t nr_left = translate_pages(space, addresses, count, frames, is_read);

	if (nr_left)
		space->source.read(space->source.context, frames, nr_left, pages, readable);

	/* They have come without gaps, so each is moved up to its place. */
	for (size_t i = count; i--;) {
		if (is_read[i])
			is_read[i] = readable[--nr_left];
		if (!is_read[i])
			memset(pages + i * XP_PAGE_SIZE, 0, XP_PAGE_SIZE);
		else if (nr_left != i)
			memcpy(pages + i * XP_PAGE_SIZE, pages + nr_left * XP_PAGE_SIZE, XP_PAGE_SIZE);
	}
}

/* Of at most XP_MAX_BATCH pages in a row. Returns whether all could be read. */
static bool read_run(struct xp_space *space, uint64_t address, size_t count, uint8_t *pages)
{
	uint64_t addresses[XP_MAX_BATCH];
	bool is_read[XP_MAX_BATCH];

	for (size_t i = 0; i < count; i++)
		addresses[i] = address + i * XP_PAGE_SIZE;
	xp_space_read_pages(space, addresses, count, pages, is_read);
	return !memchr(is_read, false, count);
}

bool xp_space_append(struct xp_space *space, uint64_t address, size_t size, struct xp_buffer *out)
{
	const size_t offset = address % XP_PAGE_SIZE;
	const size_t nr_pages = howmany(offset + size, XP_PAGE_SIZE);
	bool is_whole = true;

	if (!xp_space_is_kernel_address(space, address) || !xp_buffer_reserve(out, nr_pages * XP_PAGE_SIZE))
		return false;

	uint8_t *start = out->data + out->size;

	for (size_t done = 0; done < nr_pages; done += XP_MAX_BATCH)
		is_whole &= read_run(space, address - offset + done * XP_PAGE_SIZE, MIN(nr_pages - done, XP_MAX_BATCH),
				     start + done * XP_PAGE_SIZE);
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
