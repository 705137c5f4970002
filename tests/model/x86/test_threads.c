// SPDX-License-Identifier: GPL-2.0-only
/* Xen's producer against the library's consumer, on two threads, under ThreadSanitizer. */
#include <pthread.h>
#include <sched.h>

#include "fixture.h"
#include "source/xen/ring.h"

enum { RECORDS = 200000, MOST_FRAMES = 7 };

static void *produce(void *ring)
{
	for (uint64_t number = 0; number < RECORDS; number++) {
		const uint8_t nr_frames = number % MOST_FRAMES;
		const uint16_t size = sizeof(struct xenoprof_sample) + nr_frames * sizeof(uint64_t);
		const struct xenoprof_sample sample = {
			.record = {size, XENOPROF_RECORD_SAMPLE}, .nr_frames = nr_frames, .pc = number};
		uint64_t frames[MOST_FRAMES];
		const struct xenoprof_part parts[] = {{&sample, sizeof(sample)}, {frames, size - sizeof(sample)}};
		bool wake;

		for (size_t i = 0; i < nr_frames; i++)
			frames[i] = number;
		while (!xenoprof_ring_write(ring, parts, ARRAY_SIZE(parts), &wake))
			sched_yield();
	}
	return NULL;
}

static void consume(void *next, const struct xenoprof_sample *sample)
{
	assert_int_equal(sample->pc, (*(uint64_t *)next)++);
	for (size_t i = 0; i < sample->nr_frames; i++)
		assert_int_equal(((const uint64_t *)(sample + 1))[i], sample->pc);
}

static void every_record_arrives_whole_and_in_order_across_the_wrap(void **state)
{
	struct xp_ring reader = {.id = {.domid = 1, .nr_pages = 2}, .tail = UINT32_MAX - 0xffff};
	uint64_t next = 0;
	pthread_t producer;

	boot(NO_PMU);
	reader.header = model_page(dom0, 100);
	reader.header->head = reader.header->tail = reader.tail;
	assert_ok(attach(dom0, reader.id, 100));
	assert_false(pthread_create(&producer, NULL, produce, xenoprof_target(1)->vcpu[0].ring));
	for (; next < RECORDS; sched_yield()) {
		xp_ring_mark(&reader);
		assert_true(xp_ring_drain(&reader, consume, &next));
	}
	pthread_join(producer, NULL);
	assert_int_equal(reader.header->stored, RECORDS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {TEST(every_record_arrives_whole_and_in_order_across_the_wrap)};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
