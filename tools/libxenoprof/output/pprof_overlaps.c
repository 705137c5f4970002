// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts a profile's places by their functions, and settles each run of those that overlap. */
#include "output/pprof_overlaps.h"

/* A place, and the range of its function; or only its address, if it has none. */
struct extent {
	uint64_t start, end;
	uint64_t samples; /* its own */
	uint32_t place;
	uint32_t image; /* its build-id or its path, among the strings */
	bool has_file;
};

static struct extent extent_of(const struct xp_profile *profile, uint32_t number)
{
	const struct xp_place *place = xp_profile_place(profile, number);
	const struct xp_profile_mapping mapping =
		place->mapping ? *xp_profile_mapping(profile, place->mapping) : (struct xp_profile_mapping){0};

	return (struct extent){
		.start = place->function_end ? place->function : place->address,
		.end = place->function_end ? place->function_end : xp_saturating_sum(place->address, 1),
		.place = number,
		.image = mapping.build_id ? mapping.build_id : mapping.path,
		.has_file = mapping.has_file && place->function_end,
	};
}

static int compare_extents(const void *left, const void *right)
{
	const struct extent *a = left;
	const struct extent *b = right;

	if (a->start != b->start)
		return XP_ORDER(a->start, b->start);
	return a->image != b->image ? XP_ORDER(a->image, b->image) : XP_ORDER(a->place, b->place);
}

/* The hottest of the functions that pprof could disassemble; NULL if it could none. */
static const struct extent *find_hottest(const struct extent *run, size_t count)
{
	const struct extent *hottest = NULL;
	uint64_t most = 0;
	uint64_t samples = 0;

	for (size_t i = 0; i < count; i++) {
		const bool goes_on = i && run[i].start == run[i - 1].start && run[i].image == run[i - 1].image;

		samples = run[i].samples + (goes_on ? samples : 0);
		if (run[i].has_file && (!hottest || samples > most)) {
			hottest = &run[i];
			most = samples;
		}
	}
	return hottest;
}

static void settle_runs(const struct extent *extents, size_t count, bool *overlapped)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		uint64_t reach = extents[end++].end;

		for (; end < count && extents[end].start < reach; end++)
			reach = MAX(reach, extents[end].end);

		const struct extent *hottest = find_hottest(extents + first, end - first);

		for (size_t i = first; hottest && i < end; i++)
			overlapped[extents[i].place] = extents[i].image != hottest->image;
	}
}

bool *xp_find_overlapped(const struct xp_profile *profile)
{
	XP_VECTOR(struct extent) extents = {0};

	if (!xp_resize(&extents, profile->places.entries.count))
		return NULL;

	bool *overlapped = xp_alloc_array(extents.count + 1, sizeof(*overlapped));

	for (uint32_t i = 0; i < extents.count; i++)
		extents.items[i] = extent_of(profile, i + 1);
	xp_each (row, &profile->rows.by_id) {
		size_t count;
		const uint32_t *locations = xp_stack_locations(&profile->stacks, row->parts.stack, &count);
		const struct xp_frame *leaf = xp_location_frames(&profile->stacks, locations[0], &count);

		if (leaf->place && extents.items)
			extents.items[leaf->place - 1].samples += row->samples;
	}
	xp_sort(&extents, compare_extents);
	if (overlapped)
		settle_runs(extents.items, extents.count, overlapped);
	free(extents.items);
	return overlapped;
}
