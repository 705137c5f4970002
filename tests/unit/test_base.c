// SPDX-License-Identifier: GPL-2.0-or-later
/* What large reports rest on: jobs, sorted pairs, runs of varints, and gzip in blocks. */
#include <pthread.h>
#include <zlib.h>

#include "output/gzip.h"
#include "unit.h"

enum { NR_JOBS = 2000, NR_PAIRS = 5000, NR_VALUES = 300 };

static unsigned short seed[3] = {1};

/* Of any length in bits. */
static uint64_t random_number(void)
{
	const uint64_t bits = (uint64_t)jrand48(seed) << 32 ^ (uint32_t)jrand48(seed);

	return bits >> nrand48(seed) % 64;
}

struct progress {
	pthread_t caller;
	size_t slots[XP_MAX_SLOTS];
	size_t nr_finished, last, starved;
};

static void prepare(void *context, size_t job, unsigned int slot)
{
	struct progress *progress = context;

	progress->slots[slot] = job;
	if (job == progress->starved)
		xp_mark_out_of_memory();
}

static bool finish(void *context, size_t job, unsigned int slot)
{
	struct progress *progress = context;

	if (progress->slots[slot] == job && job == progress->nr_finished &&
	    pthread_equal(pthread_self(), progress->caller))
		progress->nr_finished++;
	return job != progress->last;
}

static bool run_jobs(struct progress *progress)
{
	progress->caller = pthread_self();
	return xp_run_jobs(
		&(struct xp_jobs){.count = NR_JOBS, .prepare = prepare, .finish = finish, .context = progress});
}

TEST(the_caller_finishes_jobs_in_order_until_one_says_stop)
{
	struct progress all = {.last = NR_JOBS, .starved = NR_JOBS};
	struct progress some = {.last = 700, .starved = NR_JOBS};

	assert_true(run_jobs(&all));
	assert_int_equal(all.nr_finished, NR_JOBS);
	assert_false(run_jobs(&some));
	assert_int_equal(some.nr_finished, 701);
}

TEST(a_job_that_runs_out_of_memory_marks_the_caller_and_is_not_finished)
{
	for (size_t starved = 500; starved < 520; starved++) {
		struct progress progress = {.last = NR_JOBS, .starved = starved};

		assert_false(run_jobs(&progress));
		assert_true(xp_take_out_of_memory());
		assert_in_range(progress.nr_finished, starved - XP_MAX_SLOTS, starved);
	}
}

TEST(pairs_are_sorted_by_key_and_keep_their_order)
{
	static struct xp_pair pairs[NR_PAIRS], scratch[NR_PAIRS];
	static uint32_t keys[NR_PAIRS];

	for (int round = 0; round < 200; round++) {
		const uint32_t count = (uint32_t)(random_number() % NR_PAIRS);
		const uint32_t mask = (uint32_t)jrand48(seed) & (uint32_t)(random_number() << round % 32);

		for (uint32_t i = 0; i < count; i++) {
			keys[i] = (uint32_t)jrand48(seed) & mask;
			pairs[i] = (struct xp_pair){.key = keys[i], .value = i};
		}
		xp_sort_pairs(pairs, count, scratch);
		for (uint32_t i = 1; i < count; i++) {
			assert_int_equal(pairs[i].key, keys[pairs[i].value]);
			assert_true(((uint64_t)pairs[i - 1].key << 32 | pairs[i - 1].value) <
				    ((uint64_t)pairs[i].key << 32 | pairs[i].value));
		}
	}
}

TEST(counts_add_up_beyond_32_bits_in_little_room)
{
	struct xp_key_counts counts = {0};
	uint64_t sums[3] = {0};

	assert_true(xp_count_key(&counts, 1, UINT64_C(3) << 32));
	for (uint32_t i = 0; i < 300000; i++)
		assert_true(xp_count_key(&counts, i % 3, 2));
	assert_in_range(counts.pairs.capacity, 1, 4096);
	assert_true(xp_merge_counts(&counts));
	xp_each (pair, &counts.pairs)
		sums[pair->key] += pair->value;
	assert_int_equal(sums[0], 200000);
	assert_int_equal(sums[1], (UINT64_C(3) << 32) + 200000);
	assert_int_equal(sums[2], 200000);
	free(counts.pairs.items);
}

/* The bytes are copied, so that a read beyond their end is caught. */
static void check_run(const struct xp_buffer *bytes, const uint64_t *values, size_t count, size_t size)
{
	uint8_t *copy = memcpy(malloc(bytes->size), bytes->data, bytes->size);
	struct xp_cursor read = {.at = copy, .end = copy + bytes->size};
	struct xp_cursor skipped = read;
	uint64_t found[NR_VALUES];

	xp_get_deltas(&read, 0, found, count);
	xp_skip_varints(&skipped, count);
	assert_int_equal(read.failed, size > bytes->size);
	assert_int_equal(skipped.failed, size > bytes->size);
	if (!read.failed) {
		assert_memory_equal(found, values, count * sizeof(*values));
		assert_ptr_equal(read.at, copy + size);
		assert_ptr_equal(skipped.at, copy + size);
	}
	free(copy);
}

TEST(a_run_of_deltas_reads_as_they_were_written_or_fails_where_it_is_cut)
{
	for (int round = 0; round < 2000; round++) {
		const size_t count = 1 + (size_t)nrand48(seed) % NR_VALUES;
		const unsigned int shift = (unsigned int)nrand48(seed) % 64;
		struct xp_buffer bytes = {0};
		uint64_t values[NR_VALUES];
		size_t size = 0;

		for (size_t i = 0; i < NR_VALUES; i++) {
			values[i] = random_number() >> shift;
			xp_put_delta(&bytes, values[i], i ? values[i - 1] : 0);
			size = i < count ? bytes.size : size;
		}
		check_run(&bytes, values, count, size);
		bytes.size = MAX(size - round % 2, 1);
		check_run(&bytes, values, count, size);
		xp_buffer_free(&bytes);
	}
}

TEST(gzip_in_blocks_is_one_member_that_zlib_reads)
{
	static const size_t sizes[] = {0, 1, 256 << 10, (256 << 10) + 1, 3 << 20};

	for (size_t i = 0; i < XP_COUNT(sizes); i++) {
		struct xp_buffer content = {0};
		struct xp_buffer packed = {0};
		uint8_t *unpacked = malloc(sizes[i] + 1);

		/* Some blocks cannot be made smaller. */
		while (content.size < sizes[i])
			xp_put(&content, &(uint8_t){content.size >> 18 & 1 ? 7 : (uint8_t)nrand48(seed)}, 1);
		xp_put_gzipped(&packed, &content);

		z_stream stream = {.next_in = packed.data,
				   .avail_in = (uInt)packed.size,
				   .next_out = unpacked,
				   .avail_out = (uInt)sizes[i] + 1};

		assert_int_equal(inflateInit2(&stream, 16 + MAX_WBITS), Z_OK);
		assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
		assert_int_equal(stream.avail_in, 0);
		assert_int_equal(stream.total_out, sizes[i]);
		assert_memory_equal(unpacked, xp_buffer_text(&content), sizes[i]);
		inflateEnd(&stream);
		free(unpacked);
		xp_buffer_free(&content);
		xp_buffer_free(&packed);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_caller_finishes_jobs_in_order_until_one_says_stop),
		cmocka_unit_test(a_job_that_runs_out_of_memory_marks_the_caller_and_is_not_finished),
		cmocka_unit_test(pairs_are_sorted_by_key_and_keep_their_order),
		cmocka_unit_test(counts_add_up_beyond_32_bits_in_little_room),
		cmocka_unit_test(a_run_of_deltas_reads_as_they_were_written_or_fails_where_it_is_cut),
		cmocka_unit_test(gzip_in_blocks_is_one_member_that_zlib_reads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
