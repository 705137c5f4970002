// SPDX-License-Identifier: GPL-2.0-or-later
/* The slow paths of a histogram: growing its list, and finding the duration of a rank. */
#include "analysis/trace/histogram.h"

/* A list of this length is the sign that counters will pay. */
enum { LONG_LIST = 1 << 15 };

/* Move the short durations from the list into counters. */
static bool start_counting(struct xp_histogram *histogram)
{
	size_t nr_kept = 0;

	histogram->counts = xp_alloc_array(XP_HISTOGRAM_SHORT, sizeof(*histogram->counts));
	if (!histogram->counts)
		return false;
	xp_each (duration, &histogram->listed) {
		if (*duration < XP_HISTOGRAM_SHORT)
			histogram->counts[*duration]++;
		else
			histogram->listed.items[nr_kept++] = *duration;
	}
	histogram->listed.count = nr_kept;
	return true;
}

bool xp_histogram_list(struct xp_histogram *histogram, uint64_t duration)
{
	uint64_t *slot = xp_push(&histogram->listed);

	if (!slot)
		return false;
	*slot = duration;
	if (histogram->counts || histogram->listed.count < LONG_LIST)
		return true;
	return start_counting(histogram);
}

static uint8_t byte_at(uint64_t value, int shift)
{
	return (uint8_t)(value >> shift);
}

/* The shift of the highest byte that any of the values uses. */
static int highest_shift(const uint64_t *values, size_t count)
{
	uint64_t bits = 0;
	int shift = 0;

	for (size_t i = 0; i < count; i++)
		bits |= values[i];
	while (bits >> shift > UINT8_MAX)
		shift += CHAR_BIT;
	return shift;
}

/* Swap to the front the values that have this byte, of which there are count. */
static void move_to_front(uint64_t *values, size_t count, int shift, uint8_t byte)
{
	size_t nr_moved = 0;

	for (size_t i = 0; nr_moved < count; i++) {
		const uint64_t value = values[i];

		if (byte_at(value, shift) == byte) {
			values[i] = values[nr_moved];
			values[nr_moved++] = value;
		}
	}
}

/* Finds the answer a byte at a time, from the top. Unlike quickselect, no order of the values makes this slow. */
static uint64_t radix_select(uint64_t *values, size_t count, uint64_t rank)
{
	for (int shift = highest_shift(values, count); shift >= 0 && count > 1; shift -= CHAR_BIT) {
		size_t counts[UINT8_MAX + 1] = {0};
		uint8_t byte = 0;

		for (size_t i = 0; i < count; i++)
			counts[byte_at(values[i], shift)]++;
		while (rank >= counts[byte]) {
			rank -= counts[byte];
			byte++;
		}
		count = counts[byte];
		move_to_front(values, count, shift, byte);
	}
	return values[0];
}

static void count_pending(struct xp_histogram *histogram)
{
	for (size_t i = 0; i < XP_COUNT(histogram->pending); i++) {
		if (histogram->pending[i])
			histogram->counts[histogram->pending[i] - 1]++;
		histogram->pending[i] = 0;
	}
}

uint64_t xp_histogram_select(struct xp_histogram *histogram, uint64_t rank)
{
	if (histogram->counts) {
		count_pending(histogram);
		for (uint32_t duration = 0; duration < XP_HISTOGRAM_SHORT; duration++) {
			if (rank < histogram->counts[duration])
				return duration;
			rank -= histogram->counts[duration];
		}
	}
	return radix_select(histogram->listed.items, histogram->listed.count, rank);
}

uint64_t xp_histogram_percentile(struct xp_histogram *histogram, uint64_t count, unsigned int percent)
{
	return count ? xp_histogram_select(histogram, howmany(count * percent, 100) - 1) : 0;
}

void xp_histogram_free(struct xp_histogram *histogram)
{
	free(histogram->listed.items);
	free(histogram->counts);
}
