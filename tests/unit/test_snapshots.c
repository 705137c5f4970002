// SPDX-License-Identifier: GPL-2.0-or-later
/* The pace of looks into a guest. */
#include "capture/introspection/introspector.h"
#include "unit.h"

TEST(one_stalled_look_leaves_no_gap_longer_than_itself)
{
	const uint64_t usual = 10 * XP_NS_PER_MS, stalled = 2 * XP_NS_PER_SECOND;
	struct xp_looks looks = {0};

	for (int i = 0; i < 200; i++)
		assert_in_range(xp_looks_rest(&looks, i == 100 ? stalled : usual), 1, stalled);
}

TEST(looks_fill_a_tenth_of_the_time_however_a_guest_spaces_the_slow_ones)
{
	for (int spacing = 1; spacing <= 64; spacing++) {
		struct xp_looks looks = {0};
		uint64_t busy = 0, resting = 0;

		for (int i = 0; i < 10000; i++) {
			const uint64_t took = i % spacing ? XP_NS_PER_MS : XP_NS_PER_SECOND;

			busy += took;
			resting += xp_looks_rest(&looks, took);
		}
		assert_in_range(1000 * busy / (busy + resting), 99, 100);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_stalled_look_leaves_no_gap_longer_than_itself),
		cmocka_unit_test(looks_fill_a_tenth_of_the_time_however_a_guest_spaces_the_slow_ones)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
