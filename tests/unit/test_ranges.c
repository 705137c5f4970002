// SPDX-License-Identifier: GPL-2.0-or-later
/* The index of ranges, and the sorting of late facts. Plain searches have the right answers. */
#include "host/by_time.h"
#include "host/range_index.h"
#include "unit.h"

enum { COUNT = 5000, SPACE = 100000 };

static struct range {
	uint64_t start, end;
} ranges[COUNT];

static unsigned short seed[3] = {1};

static size_t random_below(size_t bound)
{
	return (size_t)nrand48(seed) % bound;
}

static void get_range(const void *context, uint32_t number, uint64_t *start, uint64_t *end)
{
	const struct range *range = &((const struct range *)context)[number];

	*start = range->start;
	*end = range->end;
}

static void check_search(const struct xp_range_index *index, struct xp_ranges part, uint64_t address)
{
	uint32_t first = XP_NONE;
	uint32_t last = XP_NONE;

	for (uint32_t i = (uint32_t)part.first; i < part.end; i++) {
		if (address < ranges[i].start || address >= ranges[i].end)
			continue;
		first = MIN(first, i);
		last = i;
	}

	struct xp_span around = XP_ALWAYS;

	assert_int_equal(xp_first_range(index, part, address, &around), first);
	assert_int_equal(xp_first_range(index, part, around.from, &XP_ALWAYS), first);
	assert_int_equal(xp_first_range(index, part, around.last, &XP_ALWAYS), first);
	assert_int_equal(xp_last_range(index, part, address, &XP_ALWAYS), last);
}

TEST(any_part_of_a_list_that_grows_and_changes_gives_its_first_and_last)
{
	struct xp_range_index index = {0};
	struct xp_ranges part = {.get = get_range, .context = ranges};

	for (size_t count = 0; count < COUNT;) {
		const size_t nr_changed = random_below(MIN(count, 100) + 1);
		const size_t nr_added = 1 + random_below(MIN(COUNT - count, 90));

		part.first = count - nr_changed;
		count += nr_added;
		part.end = count;
		for (size_t i = part.first; i < count; i++) {
			ranges[i].start = random_below(SPACE);
			ranges[i].end = ranges[i].start + random_below(200);
		}
		assert_true(xp_range_index_update(&index, part));
		for (int i = 0; i < 200; i++) {
			part.end = random_below(count + 1);
			part.first = i % 2 ? random_below(part.end + 1) : 0;
			check_search(&index, part, random_below(SPACE));
		}
	}
	xp_range_index_free(&index);
}

/* Stands for a fact. */
struct item {
	size_t arrival;
	uint64_t time;
};

TEST(late_items_find_their_places_and_equal_ones_keep_their_order)
{
	XP_VECTOR(struct item) list = {0};

	while (list.count < COUNT) {
		const size_t nr_sorted = list.count;

		assert_true(xp_resize(&list, nr_sorted + 1 + random_below(20)));
		for (size_t i = nr_sorted; i < list.count; i++)
			list.items[i] = (struct item){.arrival = i, .time = i / 8 + random_below(4)};

		const size_t first = xp_sort_in(&list, time, nr_sorted);

		assert_true(list.items[first].arrival >= nr_sorted);
		for (size_t i = 0; i < first; i++)
			assert_true(list.items[i].arrival < nr_sorted);
		for (const struct item *item = list.items + 1; item < list.items + list.count; item++)
			assert_true(item[-1].time == item->time ? item[-1].arrival < item->arrival
								: item[-1].time < item->time);
	}
	free(list.items);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_part_of_a_list_that_grows_and_changes_gives_its_first_and_last),
		cmocka_unit_test(late_items_find_their_places_and_equal_ones_keep_their_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
