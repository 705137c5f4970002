// SPDX-License-Identifier: GPL-2.0-or-later
/* The pace of a guest's snapshots. */
#include "capture/introspection/snapshots.h"
#include "unit.h"

TEST(one_stalled_snapshot_leaves_no_gap_longer_than_itself)
{
	const uint64_t usual = 10 * XP_NS_PER_MS;
	const uint64_t stalled = 2 * XP_NS_PER_SECOND;
	struct xp_snapshot_log log = {0};

	for (int i = 0; i < 200; i++)
		assert_in_range(xp_snapshot_log_delay(&log, i == 100 ? stalled : usual), 1, stalled);
}

TEST(snapshots_fill_a_tenth_of_the_time_however_a_guest_spaces_the_slow_ones)
{
	for (int spacing = 1; spacing <= 64; spacing++) {
		struct xp_snapshot_log log = {0};
		uint64_t busy = 0;
		uint64_t waiting = 0;

		for (int i = 0; i < 10000; i++) {
			const uint64_t took = i % spacing ? XP_NS_PER_MS : XP_NS_PER_SECOND;

			busy += took;
			waiting += xp_snapshot_log_delay(&log, took);
		}
		assert_in_range(1000 * busy / (busy + waiting), 99, 100);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_stalled_snapshot_leaves_no_gap_longer_than_itself),
		cmocka_unit_test(snapshots_fill_a_tenth_of_the_time_however_a_guest_spaces_the_slow_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
