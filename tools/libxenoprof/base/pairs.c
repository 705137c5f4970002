// SPDX-License-Identifier: GPL-2.0-or-later
/* A radix sort, which passes over only those bits in which the keys differ. */
#include "base/memory.h"
#include "base/pairs.h"

enum { MOST_TO_INSERT = 32, MOST_DIGIT_BITS = 11, MOST_FOR_SHORT_DIGITS = 2048, SHORT_DIGIT_BITS = 8 };
/* Counts are merged when they have doubled, and grown by this. */
enum { LEAST_TO_MERGE = 1024 };

static void sort_by_insertion(struct xp_pair *pairs, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		const struct xp_pair pair = pairs[i];
		size_t at = i;

		for (; at && pairs[at - 1].key > pair.key; at--)
			pairs[at] = pairs[at - 1];
		pairs[at] = pair;
	}
}

static void sort_by_digit(const struct xp_pair *from, struct xp_pair *to, size_t count, unsigned int shift,
			  unsigned int bits)
{
	const uint32_t mask = (1U << bits) - 1;
	size_t places[1 << MOST_DIGIT_BITS];
	size_t next = 0;

	memset(places, 0, sizeof(*places) << bits);
	for (size_t i = 0; i < count; i++)
		places[from[i].key >> shift & mask]++;
	for (uint32_t digit = 0; digit <= mask; digit++) {
		const size_t nr_with_digit = places[digit];

		places[digit] = next;
		next += nr_with_digit;
	}
	for (size_t i = 0; i < count; i++)
		to[places[from[i].key >> shift & mask]++] = from[i];
}

void xp_sort_pairs(struct xp_pair *pairs, size_t count, struct xp_pair *scratch)
{
	const unsigned int bits = count > MOST_FOR_SHORT_DIGITS ? MOST_DIGIT_BITS : SHORT_DIGIT_BITS;
	struct xp_pair *from = pairs;
	uint64_t differing = 0;
	bool is_sorted = true;

	if (count <= MOST_TO_INSERT) {
		sort_by_insertion(pairs, count);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		differing |= pairs[i].key ^ pairs[0].key;
		is_sorted &= pairs[i].key >= pairs[i - 1].key;
	}
	while (differing && !is_sorted) {
		const unsigned int shift = (unsigned int)__builtin_ctzll(differing);
		struct xp_pair *to = from == pairs ? scratch : pairs;

		sort_by_digit(from, to, count, shift, bits);
		differing &= UINT64_MAX << (shift + bits);
		from = to;
	}
	if (from != pairs)
		memcpy(pairs, from, count * sizeof(*pairs));
}

bool xp_merge_counts(struct xp_key_counts *counts)
{
	struct xp_pair *pairs = counts->pairs.items;
	size_t kept = 0;

	if (counts->nr_merged == counts->pairs.count)
		return true;

	struct xp_pair *scratch = xp_realloc_array(NULL, counts->pairs.count, sizeof(*scratch));

	if (!scratch)
		return false;
	xp_sort_pairs(pairs, counts->pairs.count, scratch);
	free(scratch);

	xp_each (pair, &counts->pairs) {
		if (kept && pairs[kept - 1].key == pair->key && pair->value <= UINT32_MAX - pairs[kept - 1].value)
			pairs[kept - 1].value += pair->value;
		else
			pairs[kept++] = *pair;
	}
	counts->pairs.count = kept;
	counts->nr_merged = kept;
	return true;
}

bool xp_count_key(struct xp_key_counts *counts, uint32_t key, uint64_t count)
{
	if (counts->pairs.count >= 2 * counts->nr_merged + LEAST_TO_MERGE && !xp_merge_counts(counts))
		return false;
	while (count) {
		struct xp_pair *pair = xp_push(&counts->pairs);

		if (!pair)
			return false;
		*pair = (struct xp_pair){.key = key, .value = (uint32_t)MIN(count, UINT32_MAX)};
		count -= pair->value;
	}
	return true;
}
