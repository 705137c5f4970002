// SPDX-License-Identifier: GPL-2.0-or-later
/* A page's frames, its stacks, and their samples. Stacks are sorted, so that those of a domain stand together. */
#include "output/html/page.h"

/* A run of frames that have no names becomes one, since nothing would tell them apart. Returns the new depth. */
static size_t fold_unnamed(const struct xp_frame_table *frames, uint32_t *path, size_t depth)
{
	size_t kept = 1;

	if (xp_out_of_memory())
		return kept;
	for (size_t level = 1; level < depth; level++)
		if (path[level] != path[kept - 1] || !xp_frame_at(frames, path[level])->is_unnamed)
			path[kept++] = path[level];
	return kept;
}

uint32_t xp_page_add_stack(struct xp_page *page, uint32_t domain, const struct xp_profile *profile,
			   const struct xp_row *row)
{
	uint32_t path[XP_MAX_PATH_DEPTH];

	path[0] = domain;

	const size_t depth = 1 + xp_frame_table_path(&page->frames, profile, row, path + 1);

	return xp_intern(&page->stacks, path, fold_unnamed(&page->frames, path, depth) * sizeof(*path));
}

void xp_page_count(struct xp_page *page, struct xp_page_count count)
{
	/* The page reads numbers of 32 bits. */
	for (uint64_t left = count.samples; left; left -= count.samples) {
		struct xp_page_count *slot = xp_push(&page->counts);

		if (!slot)
			return;
		count.samples = MIN(left, UINT32_MAX);
		*slot = count;
	}
}

static void put_frames(struct xp_page *page)
{
	const struct xp_frame_table *frames = &page->frames;
	json_object *strings = xp_json_add_array(page->data, "strings");

	for (uint32_t i = 0; i < xp_strings_count(&frames->strings); i++)
		xp_json_add_text(strings, NULL, xp_string(&frames->strings, i));
	xp_put_varint(&page->numbers, xp_frame_count(frames));
	for (uint32_t i = 0; i < xp_frame_count(frames); i++) {
		const struct xp_labelled_frame *frame = xp_frame_at(frames, i);

		xp_put_varint(&page->numbers, frame->label);
		xp_put_varint(&page->numbers, frame->image);
		xp_put_varint(&page->numbers, frame->layer);
		xp_put_varint(&page->numbers, frame->is_inlined);
	}
}

static size_t depth_of(const struct xp_interner *stacks, uint32_t stack)
{
	return stacks->entries.items[stack].size / sizeof(uint32_t);
}

static size_t shared_depth(const struct xp_interner *stacks, uint32_t a, uint32_t b)
{
	const uint32_t *left = xp_interned_key(stacks, a);
	const uint32_t *right = xp_interned_key(stacks, b);
	const size_t most = MIN(depth_of(stacks, a), depth_of(stacks, b));
	size_t depth = 0;

	while (depth < most && left[depth] == right[depth])
		depth++;
	return depth;
}

static int compare_stacks(const void *left, const void *right, void *stacks)
{
	const uint32_t a = *(const uint32_t *)left;
	const uint32_t b = *(const uint32_t *)right;
	const size_t a_depth = depth_of(stacks, a);
	const size_t b_depth = depth_of(stacks, b);
	const int order = memcmp(xp_interned_key(stacks, a), xp_interned_key(stacks, b),
				 MIN(a_depth, b_depth) * sizeof(uint32_t));

	return order ? order : XP_ORDER(a_depth, b_depth);
}

/* Afterwards each stack's value is its place in the list. */
static void put_stacks(struct xp_page *page)
{
	struct xp_interner *stacks = &page->stacks;
	XP_VECTOR(uint32_t) order = {0};
	uint64_t all_depths = 0;

	if (!xp_resize(&order, stacks->entries.count))
		return;
	for (uint32_t i = 0; i < order.count; i++) {
		order.items[i] = i;
		all_depths += depth_of(stacks, i);
	}
	if (order.count)
		qsort_r(order.items, order.count, sizeof(*order.items), compare_stacks, stacks);

	xp_put_varint(&page->numbers, order.count);
	xp_put_varint(&page->numbers, all_depths);
	for (size_t place = 0; place < order.count; place++) {
		const uint32_t stack = order.items[place];
		const uint32_t *path = xp_interned_key(stacks, stack);
		const size_t shared = place ? shared_depth(stacks, order.items[place - 1], stack) : 0;

		stacks->entries.items[stack].value = place;
		xp_put_varint(&page->numbers, shared);
		xp_put_varint(&page->numbers, depth_of(stacks, stack) - shared);
		for (size_t level = shared; level < depth_of(stacks, stack); level++)
			xp_put_varint(&page->numbers, path[level]);
	}
	free(order.items);
}

static int compare_counts(const void *left, const void *right)
{
	const struct xp_page_count *a = left;
	const struct xp_page_count *b = right;

	if (a->series != b->series)
		return XP_ORDER(a->series, b->series);
	return a->slice != b->slice ? XP_ORDER(a->slice, b->slice) : XP_ORDER(a->stack, b->stack);
}

/* Of the sorted counts from first on. Returns the first of the next slice. */
static size_t put_slice(struct xp_page *page, size_t first, size_t series, size_t slice)
{
	const struct xp_page_count *counts = page->counts.items;
	size_t end = first;

	while (end < page->counts.count && counts[end].series == series && counts[end].slice == slice)
		end++;
	xp_put_varint(&page->numbers, end - first);
	for (size_t i = first; i < end; i++) {
		xp_put_varint(&page->numbers, counts[i].stack - (i > first ? counts[i - 1].stack : 0));
		xp_put_varint(&page->numbers, counts[i].samples);
	}
	return end;
}

static void put_series(struct xp_page *page, size_t nr_series, size_t nr_slices)
{
	size_t next = 0;

	xp_each (count, &page->counts)
		count->stack = (uint32_t)page->stacks.entries.items[count->stack].value;
	xp_sort(&page->counts, compare_counts);

	xp_put_varint(&page->numbers, nr_series);
	for (size_t series = 0; series < nr_series; series++) {
		xp_put_varint(&page->numbers, nr_slices);
		for (size_t slice = 0; slice < nr_slices; slice++)
			next = put_slice(page, next, series, slice);
	}
}

void xp_page_put_stacks(struct xp_page *page, size_t nr_series, size_t nr_slices)
{
	if (xp_out_of_memory())
		return;
	put_frames(page);
	put_stacks(page);
	put_series(page, nr_series, nr_slices);
}
