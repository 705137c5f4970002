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

void xp_page_expect_stacks(struct xp_page *page, const struct xp_profile *profile)
{
	size_t nr_frames = page->paths.count;

	xp_each (row, &profile->rows.by_id) {
		size_t count;

		xp_stack_locations(&profile->stacks, row->parts.stack, &count);
		nr_frames += count + XP_MAX_PATH_DEPTH - XP_MAX_STACK_DEPTH;
	}
	(void)xp_reserve(&page->paths, nr_frames);
}

uint32_t xp_page_add_stack(struct xp_page *page, uint32_t domain, const struct xp_profile *profile,
			   const struct xp_row *row)
{
	uint32_t path[XP_MAX_PATH_DEPTH];

	path[0] = domain;

	const size_t depth = 1 + xp_frame_table_path(&page->frames, profile, row, path + 1);
	const size_t kept = fold_unnamed(&page->frames, path, depth);
	const size_t start = page->paths.count;
	size_t *end = xp_resize(&page->paths, start + kept) ? xp_push(&page->path_ends) : NULL;

	if (!end)
		return 0;
	memcpy(&page->paths.items[start], path, kept * sizeof(*path));
	*end = page->paths.count;
	return (uint32_t)page->path_ends.count - 1;
}

void xp_page_count(struct xp_page *page, struct xp_page_count count)
{
	if (count.series >= page->series.count && !xp_resize(&page->series, count.series + 1))
		return;

	struct xp_page_series *series = &page->series.items[count.series];

	if (count.slice < series->slices.count || xp_resize(&series->slices, count.slice + 1))
		xp_count_key(&series->slices.items[count.slice], count.stack, count.samples);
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

/* The frames of a stack. */
struct path {
	const uint32_t *frames;
	size_t depth;
};

static struct path path_of(const struct xp_page *page, uint32_t stack)
{
	const size_t start = stack ? page->path_ends.items[stack - 1] : 0;

	return (struct path){.frames = &page->paths.items[start], .depth = page->path_ends.items[stack] - start};
}

/* The values are stacks that are the same up to that level. One that ends there comes first. */
/* NOLINTNEXTLINE(misc-no-recursion): XP_MAX_PATH_DEPTH bounds it. */
static void sort_stacks(const struct xp_page *page, struct xp_pair *stacks, size_t count, size_t level,
			struct xp_pair *scratch)
{
	for (size_t i = 0; i < count; i++) {
		const struct path path = path_of(page, stacks[i].value);

		stacks[i].key = level < path.depth ? path.frames[level] + 1 : 0;
	}
	xp_sort_pairs(stacks, count, scratch);
	for (size_t first = 0, end = 0; first < count; first = end) {
		end = first + xp_count_same_keys(stacks + first, count - first);
		if (stacks[first].key && end - first > 1)
			sort_stacks(page, stacks + first, end - first, level + 1, scratch);
	}
}

static size_t shared_depth(struct path a, struct path b)
{
	const size_t most = MIN(a.depth, b.depth);
	size_t depth = 0;

	while (depth < most && a.frames[depth] == b.frames[depth])
		depth++;
	return depth;
}

/* Keep one of each path, with the depth that it shares with the one before as its key. Returns how many. */
static size_t drop_repeats(const struct xp_page *page, struct xp_pair *sorted, uint32_t *places, uint64_t *all_depths)
{
	struct path before = {.frames = page->paths.items};
	size_t kept = 0;

	for (size_t i = 0; i < page->path_ends.count; i++) {
		const uint32_t stack = sorted[i].value;
		const struct path path = path_of(page, stack);
		const size_t shared = shared_depth(before, path);

		if (shared < path.depth) {
			sorted[kept++] = (struct xp_pair){.key = (uint32_t)shared, .value = stack};
			*all_depths += path.depth;
		}
		places[stack] = (uint32_t)kept - 1;
		before = path;
	}
	return kept;
}

/* It fills in the place of each stack in the list. */
static void put_stacks(struct xp_page *page, uint32_t *places)
{
	const size_t count = page->path_ends.count;
	struct xp_pair *sorted = xp_alloc_array(2 * count, sizeof(*sorted));
	uint64_t all_depths = 0;

	if (!sorted)
		return;
	for (uint32_t stack = 0; stack < count; stack++)
		sorted[stack].value = stack;
	sort_stacks(page, sorted, count, 0, sorted + count);

	const size_t kept = drop_repeats(page, sorted, places, &all_depths);

	xp_put_varint(&page->numbers, kept);
	xp_put_varint(&page->numbers, all_depths);
	for (const struct xp_pair *stack = sorted; stack < sorted + kept; stack++) {
		const struct path path = path_of(page, stack->value);

		xp_put_varint(&page->numbers, stack->key);
		xp_put_varint(&page->numbers, path.depth - stack->key);
		for (size_t level = stack->key; level < path.depth; level++)
			xp_put_varint(&page->numbers, path.frames[level]);
	}
	free(sorted);
}

static void put_slice(struct xp_page *page, struct xp_key_counts *counts, const uint32_t *places)
{
	uint32_t before = 0;

	xp_each (count, &counts->pairs)
		count->key = places[count->key];
	counts->nr_merged = 0;
	xp_merge_counts(counts);

	xp_put_varint(&page->numbers, counts->pairs.count);
	xp_each (count, &counts->pairs) {
		xp_put_varint(&page->numbers, count->key - before);
		xp_put_varint(&page->numbers, count->value);
		before = count->key;
	}
}

void xp_page_put_stacks(struct xp_page *page)
{
	page->places = xp_alloc_array(page->path_ends.count, sizeof(*page->places));
	if (!xp_out_of_memory()) {
		put_frames(page);
		put_stacks(page, page->places);
	}
	free(page->paths.items);
	free(page->path_ends.items);
}

static void put_series(struct xp_page *page, struct xp_page_series *series, size_t nr_slices)
{
	if (!xp_resize(&series->slices, MAX(nr_slices, series->slices.count)))
		return;
	xp_put_varint(&page->numbers, nr_slices);
	for (size_t slice = 0; slice < nr_slices; slice++)
		put_slice(page, &series->slices.items[slice], page->places);
}

void xp_page_put_series(struct xp_page *page, size_t nr_series, size_t nr_slices)
{
	xp_resize(&page->series, MAX(nr_series, page->series.count));
	xp_put_varint(&page->numbers, nr_series);
	for (size_t series = 0; series < nr_series && !xp_out_of_memory(); series++)
		put_series(page, &page->series.items[series], nr_slices);

	xp_each (series, &page->series) {
		xp_each (slice, &series->slices)
			free(slice->pairs.items);
		free(series->slices.items);
	}
	free(page->series.items);
	free(page->places);
}
