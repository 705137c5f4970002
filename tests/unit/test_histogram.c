// SPDX-License-Identifier: GPL-2.0-or-later
/* Percentiles of exits, against a sorted list. */
#include "analysis/trace/histogram.h"
#include "unit.h"

static int compare_times(const void *left, const void *right)
{
	return XP_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void check_ranks(size_t count, int bits)
{
	unsigned short seed[3] = {(unsigned short)count, (unsigned short)bits, 1};
	uint64_t *times = calloc(count, sizeof(*times));
	struct xp_histogram histogram = {0};

	assert_non_null(times);
	for (size_t i = 0; i < count; i++) {
		times[i] = ((uint64_t)jrand48(seed) << 32 ^ (uint64_t)nrand48(seed)) >> (64 - bits);
		assert_true(xp_histogram_add(&histogram, times[i]));
	}
	qsort(times, count, sizeof(*times), compare_times);
	for (size_t tenth = 0; tenth <= 10; tenth++)
		assert_int_equal(xp_histogram_select(&histogram, (count - 1) * tenth / 10),
				 times[(count - 1) * tenth / 10]);
	xp_histogram_free(&histogram);
	free(times);
}

TEST(each_rank_is_exact_for_few_and_many_and_for_short_and_long_times)
{
	static const size_t counts[] = {1, 2, 300, 32768, 32770, 100000};
	static const int bits[] = {1, 12, 20, 64};

	for (size_t i = 0; i < XP_COUNT(counts) * XP_COUNT(bits); i++)
		check_ranks(counts[i / XP_COUNT(bits)], bits[i % XP_COUNT(bits)]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_rank_is_exact_for_few_and_many_and_for_short_and_long_times)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
