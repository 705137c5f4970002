// SPDX-License-Identifier: GPL-2.0-or-later
/* Cuts the list into blocks of several sizes. A walk passes a whole block with one search of its overlay. */
#include "host/range_index.h"

/* The smallest block has 2^6 ranges, and one of the next level 2^3 times as many. */
enum { BLOCK_BITS = 6, LEVEL_BITS = 3, NR_LEVELS = 8 };

/* The first so many blocks of one size. */
struct xp_range_level {
	XP_VECTOR(struct xp_overlay) blocks;
};

static size_t block_size(int level)
{
	return (size_t)1 << (BLOCK_BITS + level * LEVEL_BITS);
}

/* Those that reach as far as that range. */
static void drop_blocks(struct xp_range_index *index, size_t number)
{
	for (int i = 0; index->levels && i < NR_LEVELS; i++) {
		struct xp_range_level *level = &index->levels[i];

		while (level->blocks.count > number / block_size(i))
			free(level->blocks.items[--level->blocks.count].pieces.items);
	}
}

static bool add_block(struct xp_range_index *index, int level, struct xp_ranges ranges)
{
	const size_t number = index->levels[level].blocks.count;
	struct xp_overlay *block = xp_push(&index->levels[level].blocks);
	bool ok;

	if (!block)
		return false;
	if (level)
		ok = xp_overlay_join(block, &index->levels[level - 1].blocks.items[number << LEVEL_BITS],
				     1 << LEVEL_BITS);
	else
		ok = xp_overlay_build(block, ranges.get, ranges.context, (uint32_t)number << BLOCK_BITS,
				      1 << BLOCK_BITS);
	if (!ok)
		drop_blocks(index, number * block_size(level));
	return ok;
}

/* A block that was dropped waits until the next one is full, so that late facts cannot have it built over and over. */
bool xp_range_index_update(struct xp_range_index *index, struct xp_ranges ranges)
{
	const size_t former_count = index->count;

	index->count = ranges.end;
	if (ranges.first < former_count)
		drop_blocks(index, ranges.first);
	for (int i = 0; i < NR_LEVELS && ranges.end / block_size(i) > former_count / block_size(i); i++) {
		if (!index->levels)
			index->levels = xp_alloc_array(NR_LEVELS, sizeof(*index->levels));
		if (!index->levels)
			return false;
		while (index->levels[i].blocks.count < ranges.end / block_size(i))
			if (!add_block(index, i, ranges))
				return false;
	}
	return true;
}

void xp_range_index_free(struct xp_range_index *index)
{
	drop_blocks(index, 0);
	for (int i = 0; index->levels && i < NR_LEVELS; i++)
		free(index->levels[i].blocks.items);
	free(index->levels);
	*index = (struct xp_range_index){0};
}

/* The largest block within the ranges that has their first or their last, and its size. NULL if there is none. */
static const struct xp_overlay *outer_block(const struct xp_range_index *index, struct xp_ranges ranges, bool is_last,
					    size_t *size)
{
	const struct xp_overlay *largest = NULL;

	for (int i = 0; index->levels && i < NR_LEVELS && ranges.end - ranges.first >= block_size(i); i++) {
		const size_t start = is_last ? ranges.end - block_size(i) : ranges.first;
		const size_t number = start >> (BLOCK_BITS + i * LEVEL_BITS);

		if (start & (block_size(i) - 1))
			break;
		if (number < index->levels[i].blocks.count) {
			largest = &index->levels[i].blocks.items[number];
			*size = block_size(i);
		}
	}
	return largest;
}

static bool holds(struct xp_ranges ranges, size_t number, uint64_t address, struct xp_span *around)
{
	uint64_t start, end;

	ranges.get(ranges.context, (uint32_t)number, &start, &end);
	xp_span_split(around, address, start);
	xp_span_split(around, address, end);
	return address >= start && address < end;
}

uint32_t xp_last_range(const struct xp_range_index *index, struct xp_ranges ranges, uint64_t address,
		       struct xp_span *around)
{
	while (ranges.end > ranges.first) {
		size_t size = 1;
		const struct xp_overlay *block = outer_block(index, ranges, true, &size);
		uint32_t found = XP_NONE;

		ranges.end -= size;
		if (block)
			found = xp_overlay_find(block, address, around);
		else if (holds(ranges, ranges.end, address, around))
			found = (uint32_t)ranges.end;
		if (found != XP_NONE)
			return found;
	}
	return XP_NONE;
}

/* An overlay knows only its last. So the walk goes on among the smaller blocks before that. */
uint32_t xp_first_range(const struct xp_range_index *index, struct xp_ranges ranges, uint64_t address,
			struct xp_span *around)
{
	uint32_t earliest = XP_NONE;

	while (ranges.first < ranges.end) {
		size_t size = 1;
		const struct xp_overlay *block = outer_block(index, ranges, false, &size);
		uint32_t found = XP_NONE;

		if (block)
			found = xp_overlay_find(block, address, around);
		else if (holds(ranges, ranges.first, address, around))
			found = (uint32_t)ranges.first;
		if (found == XP_NONE) {
			ranges.first += size;
		} else {
			earliest = found;
			ranges.end = found;
		}
	}
	return earliest;
}
