// SPDX-License-Identifier: GPL-2.0-or-later
#include "analysis/exits/histogram.h"

enum { MANY = 1 << 15, BUCKET_BITS = 8 };

bool xp_histogram_list(struct xp_histogram *spread, uint64_t time)
{
	uint64_t *slot = xp_push(&spread->listed);
	size_t kept = 0;

	if (!slot)
		return false;
	*slot = time;
	if (spread->counts || spread->listed.count < MANY)
		return true;
	spread->counts = calloc(XP_HISTOGRAM_SHORT, sizeof(*spread->counts));
	if (!spread->counts)
		return false;
	xp_each (listed, &spread->listed)
		if (*listed < XP_HISTOGRAM_SHORT)
			spread->counts[*listed]++;
		else
			spread->listed.items[kept++] = *listed;
	spread->listed.count = kept;
	return true;
}

/* A byte at a time, so that no order of the times can make it slow. Those still in question are moved to the front. */
static uint64_t select_listed(uint64_t *times, size_t count, uint64_t rank)
{
	uint64_t bits = 0;

	for (size_t i = 0; i < count; i++)
		bits |= times[i];
	for (int shift = (63 - __builtin_clzll(bits | 1)) & -BUCKET_BITS; shift >= 0 && count > 1;
	     shift -= BUCKET_BITS) {
		size_t counts[1 << BUCKET_BITS] = {0};
		uint8_t byte = 0;

		for (size_t i = 0; i < count; i++)
			counts[(uint8_t)(times[i] >> shift)]++;
		for (; rank >= counts[byte]; byte++)
			rank -= counts[byte];
		count = counts[byte];
		for (size_t i = 0, kept = 0; kept < count; i++) {
			const uint64_t time = times[i];

			if ((uint8_t)(time >> shift) == byte) {
				times[i] = times[kept];
				times[kept++] = time;
			}
		}
	}
	return times[0];
}

uint64_t xp_histogram_select(struct xp_histogram *spread, uint64_t rank)
{
	for (size_t i = 0; i < XP_COUNT(spread->pending); spread->pending[i++] = 0)
		if (spread->pending[i])
			spread->counts[spread->pending[i] - 1]++;
	for (uint32_t time = 0; spread->counts && time < XP_HISTOGRAM_SHORT; time++) {
		if (rank < spread->counts[time])
			return time;
		rank -= spread->counts[time];
	}
	return select_listed(spread->listed.items, spread->listed.count, rank);
}

void xp_histogram_free(struct xp_histogram *spread)
{
	free(spread->counts);
	free(spread->listed.items);
}
