// SPDX-License-Identifier: GPL-2.0-or-later
/* A guest's memory is read through its page tables, whatever is in them. */
#include "capture/introspection/space.h"
#include "guest_memory.h"
#include "unit.h"

#define USER UINT64_C(0x00007f1234400000)
#define KERNEL UINT64_C(0xffffffff80000000)
#define NO_EXECUTE (UINT64_C(1) << 63)
#define UNMAPPED UINT64_MAX

enum { GIB = 1 << 30, LARGE_PAT = 1 << 12, AMPLE = 1000 };

static struct xp_space space;
static uint64_t top;
static size_t nr_frames_read;

static void read_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	(void)context;
	nr_frames_read += count;
	for (size_t i = 0; i < count; i++)
		readable[i] = copy_frame(frames[i], pages + i * XP_PAGE_SIZE);
}

static int new_guest(void **state)
{
	(void)state;
	xp_space_free(&space);
	space = (struct xp_space){.arch = &xp_arch_x86_64, .source.read = read_frames, .budget = AMPLE};
	top = new_table();
	return 0;
}

static uint64_t translate(uint64_t address)
{
	uint64_t physical;

	xp_space_forget(&space, AMPLE);
	return xp_space_translate(&space, top, address, &physical) ? physical : UNMAPPED;
}

/* Map a page of data that is filled with this byte. */
static void map_filled(uint64_t address, char filling)
{
	const uint64_t physical = GUEST_DATA + (uint8_t)filling * XP_PAGE_SIZE;

	memset(guest_memory + physical, filling, XP_PAGE_SIZE);
	*entry_for(top, address, 1) = physical | PRESENT;
}

TEST(pages_of_each_size_are_found)
{
	/* In an entry of level 1, the bit for a large page means something else. */
	*entry_for(top, USER, 1) = 0x123000 | NO_EXECUTE | LARGE | PRESENT;
	*entry_for(top, KERNEL, 2) = 0x40600000 | LARGE_PAT | LARGE | PRESENT;
	*entry_for(top, KERNEL + GIB, 3) = 0x7c0000000 | LARGE_PAT | LARGE | PRESENT;

	assert_int_equal(translate(USER + 0xfff), 0x123fff);
	assert_int_equal(translate(USER + 0x1000), UNMAPPED);
	assert_int_equal(translate(KERNEL), 0x40600000);
	assert_int_equal(translate(KERNEL + 0x1fffff), 0x407fffff);
	assert_int_equal(translate(KERNEL + 0x200000), UNMAPPED);
	assert_int_equal(translate(KERNEL + GIB + 0x23450789), 0x7e3450789);
}

TEST(a_hole_or_an_uncached_entry_at_any_level_ends_the_walk)
{
	static const uint64_t bits[] = {PRESENT, WRITE_THROUGH, CACHE_DISABLE};

	*entry_for(top, USER, 1) = 0x123000 | PRESENT;
	for (int level = 1; level <= 4; level++) {
		uint64_t *entry = entry_for(top, USER, level);

		for (size_t i = 0; i < XP_COUNT(bits); i++) {
			*entry ^= bits[i];
			assert_int_equal(translate(USER), UNMAPPED);
			*entry ^= bits[i];
			assert_int_equal(translate(USER), 0x123000);
		}
	}
}

TEST(what_a_cpu_would_refuse_is_refused)
{
	*entry_for(top, USER, 1) = 0x123000 | PRESENT;
	*entry_for(top, KERNEL, 1) = 0x124000 | PRESENT;
	assert_int_equal(translate(USER | UINT64_C(1) << 48), UNMAPPED);
	assert_int_equal(translate(KERNEL & ~(UINT64_C(1) << 62)), UNMAPPED);

	*entry_for(top, USER, 4) |= LARGE;
	assert_int_equal(translate(USER), UNMAPPED);
	*entry_for(top, KERNEL, 3) = GUEST_MEMORY_SIZE | PRESENT;
	assert_int_equal(translate(KERNEL), UNMAPPED);
}

TEST(a_table_that_points_to_itself_is_walked_four_times)
{
	*entry_for(top, 0, 4) = top | PRESENT;
	assert_int_equal(translate(0x123), top + 0x123);
}

TEST(the_kernel_half_outlives_its_table)
{
	map_filled(USER, 'u');
	*entry_for(top, KERNEL, 1) = 0x124000 | PRESENT;
	assert_true(xp_space_keep_kernel_half(&space, top));
	memset(guest_memory + top, 0, XP_PAGE_SIZE);
	assert_int_equal(translate(KERNEL), 0x124000);
	assert_int_equal(translate(USER), UNMAPPED);
}

TEST(a_read_joins_pages_and_fails_at_a_hole)
{
	char text[5] = "";

	map_filled(USER, 'b');
	map_filled(USER + XP_PAGE_SIZE, 'a');
	assert_true(xp_space_read(&space, top, USER + XP_PAGE_SIZE - 1, text, 4));
	assert_string_equal(text, "baaa");
	assert_false(xp_space_read(&space, top, USER + 2 * XP_PAGE_SIZE - 1, text, 2));
}

TEST(a_large_read_has_zeros_for_its_holes)
{
	struct xp_buffer out = {0};

	map_filled(KERNEL, 'a');
	*entry_for(top, KERNEL + 2 * XP_PAGE_SIZE, 1) = GUEST_MEMORY_SIZE | PRESENT;
	map_filled(KERNEL + 3 * XP_PAGE_SIZE, 'd');
	assert_true(xp_space_keep_kernel_half(&space, top));

	assert_true(xp_space_append(&space, KERNEL + 8, 2, &out));
	assert_false(xp_space_append(&space, KERNEL + XP_PAGE_SIZE - 1, 2 * XP_PAGE_SIZE + 2, &out));
	assert_int_equal(out.size, 2 * XP_PAGE_SIZE + 4);
	assert_memory_equal(out.data, "aaa", 3);
	for (size_t i = 3; i < out.size - 1; i++)
		assert_int_equal(out.data[i], 0);
	assert_int_equal(out.data[out.size - 1], 'd');
	xp_buffer_free(&out);
}

TEST(no_more_pages_are_read_than_the_budget_and_none_twice)
{
	char byte;

	map_filled(USER, 'a');
	map_filled(USER + XP_PAGE_SIZE, 'b');

	/* Four tables and one page of data. */
	xp_space_forget(&space, 5);
	nr_frames_read = 0;
	assert_true(xp_space_read(&space, top, USER, &byte, 1));
	assert_true(xp_space_read(&space, top, USER + 1, &byte, 1));
	assert_false(xp_space_read(&space, top, USER + XP_PAGE_SIZE, &byte, 1));
	assert_int_equal(nr_frames_read, 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(pages_of_each_size_are_found, new_guest),
		cmocka_unit_test_setup(a_hole_or_an_uncached_entry_at_any_level_ends_the_walk, new_guest),
		cmocka_unit_test_setup(what_a_cpu_would_refuse_is_refused, new_guest),
		cmocka_unit_test_setup(a_table_that_points_to_itself_is_walked_four_times, new_guest),
		cmocka_unit_test_setup(the_kernel_half_outlives_its_table, new_guest),
		cmocka_unit_test_setup(a_read_joins_pages_and_fails_at_a_hole, new_guest),
		cmocka_unit_test_setup(a_large_read_has_zeros_for_its_holes, new_guest),
		cmocka_unit_test_setup(no_more_pages_are_read_than_the_budget_and_none_twice, new_guest),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
