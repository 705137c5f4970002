// SPDX-License-Identifier: GPL-2.0-or-later
/* A chunk gives back each site as it was, and has each list of callers once. */
#include "recording/batch.h"
#include "recording/sample_encoder.h"
#include "unit.h"

enum { NR_LISTS = 3000, NR_SAMPLES = 4 * NR_LISTS };

static struct xp_sample_encoder encoder;

/* Its callers depend only on the list's number. Their deltas have every length, and some lists differ only in the
 * first. */
static struct xp_site make_site(unsigned int list, unsigned int variant)
{
	unsigned short seed[3] = {(unsigned short)(list / 2), 1};
	struct xp_site site = {.pid = variant / 2, .flags = XP_HAS_TASK};
	uint64_t address = 0x400000 + list;

	xp_site_add(&site, XENOPROF_MODE_USER, 0x1000 + variant % 2);
	for (unsigned int left = 1 + list / 2 % 30; left; left--) {
		const uint64_t delta = (uint64_t)jrand48(seed) * XP_HASH_FACTOR >> nrand48(seed) % 64;

		xp_site_add(&site, XENOPROF_MODE_USER, address);
		address += left % 2 ? delta : -delta;
	}
	return site;
}

static struct xp_site site_of(unsigned int sample, unsigned int chunk)
{
	return make_site((sample + chunk) % NR_LISTS, sample / NR_LISTS % 3);
}

static void check_chunk(unsigned int chunk)
{
	struct xp_buffer payload = {0};
	struct xp_batch batch = {0};

	for (unsigned int i = 0; i < NR_SAMPLES; i++) {
		const struct xp_site site = site_of(i, chunk);

		assert_false(xp_sample_encoder_add(&encoder, &(struct xp_sample){.time = i}, &site));
	}
	assert_int_equal(encoder.callers.lists.count, NR_LISTS);
	assert_int_equal(encoder.nr_sites, 3 * NR_LISTS);
	xp_sample_encoder_finish(&encoder, &payload);
	assert_true(xp_batch_decode(&batch, (struct xp_cursor){.at = payload.data, .end = payload.data + payload.size},
				    NR_SAMPLES));
	for (unsigned int i = 0; i < NR_SAMPLES; i++) {
		const struct xp_site site = site_of(i, chunk);

		assert_memory_equal(xp_batch_site(&batch, batch.samples.items[i].site), &site, xp_site_size(&site));
	}
	xp_batch_free(&batch);
	xp_buffer_free(&payload);
}

TEST(no_chunk_refers_to_another_even_when_the_count_of_sites_wraps)
{
	encoder.nr_earlier_sites = UINT32_MAX - XP_MAX_CHUNK_SAMPLES - 4 * NR_LISTS;
	for (unsigned int chunk = 0; chunk < 4; chunk++)
		check_chunk(chunk / 2);
	assert_true(encoder.nr_earlier_sites < XP_MAX_CHUNK_SAMPLES);
	xp_sample_encoder_free(&encoder);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_chunk_refers_to_another_even_when_the_count_of_sites_wraps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
