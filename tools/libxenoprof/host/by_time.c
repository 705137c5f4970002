// SPDX-License-Identifier: GPL-2.0-or-later
/* Sorts the new items apart, and merges them in from the end. */
#include "host/by_time.h"

/* The items of a vector of any type. */
struct array {
	uint8_t *items;
	size_t item_size, offset;
};

/* Stands for a new item while those are sorted. */
struct key {
	uint64_t time;
	size_t index;
};

static uint8_t *item_at(struct array array, size_t index)
{
	return array.items + index * array.item_size;
}

static uint64_t time_at(struct array array, size_t index)
{
	uint64_t time;

	memcpy(&time, item_at(array, index) + array.offset, sizeof(time));
	return time;
}

static int compare_keys(const void *left, const void *right)
{
	const struct key *a = left;
	const struct key *b = right;

	return a->time != b->time ? XP_ORDER(a->time, b->time) : XP_ORDER(a->index, b->index);
}

static size_t merge(struct array all, size_t nr_old, struct array added, struct key *keys, size_t nr_new)
{
	memcpy(added.items, item_at(all, nr_old), nr_new * all.item_size);
	for (size_t i = 0; i < nr_new; i++)
		keys[i] = (struct key){.time = time_at(added, i), .index = i};
	qsort(keys, nr_new, sizeof(*keys), compare_keys);
	while (nr_new) {
		uint8_t *slot = item_at(all, nr_old + nr_new - 1);

		if (nr_old && time_at(all, nr_old - 1) > keys[nr_new - 1].time)
			memcpy(slot, item_at(all, --nr_old), all.item_size);
		else
			memcpy(slot, item_at(added, keys[--nr_new].index), all.item_size);
	}
	return nr_old;
}

size_t xp_vector_sort_in(void *items, size_t *count, size_t item_size, size_t offset, size_t nr_sorted)
{
	const struct array all = {.items = items, .item_size = item_size, .offset = offset};
	size_t nr_old = MAX(nr_sorted, 1);

	while (nr_old < *count && time_at(all, nr_old - 1) <= time_at(all, nr_old))
		nr_old++;
	if (nr_old >= *count)
		return nr_sorted;

	const size_t nr_new = *count - nr_old;
	const struct array added = {
		.items = xp_alloc_array(nr_new, item_size), .item_size = item_size, .offset = offset};
	struct key *keys = xp_alloc_array(nr_new, sizeof(*keys));
	size_t first_moved = nr_old;

	if (added.items && keys)
		first_moved = merge(all, nr_old, added, keys, nr_new);
	else
		*count = nr_old;
	free(added.items);
	free(keys);
	return MIN(first_moved, nr_sorted);
}
