// SPDX-License-Identifier: GPL-2.0-or-later
/* A hash table in which a list that is new, as most are in a large program, costs one miss of the CPU's cache. */
#include "recording/format.h"
#include "recording/written_callers.h"

enum { INDEX_BITS = 17, INDEX_MASK = (1 << INDEX_BITS) - 1, FIRST_NR_SLOTS = 256 };

_Static_assert(XP_MAX_CHUNK_SAMPLES <= INDEX_MASK, "a slot has room for any index");

static uint64_t add_word(uint64_t hash, uint64_t word)
{
	return ((hash << 27 | hash >> 37) ^ word) * XP_HASH_FACTOR;
}

static uint32_t hash_of(uint64_t innermost, const uint8_t *bytes, size_t size)
{
	const size_t word = sizeof(uint64_t);
	uint64_t hash = add_word(0, innermost);
	uint64_t last = 0;

	for (size_t at = 0; at + word < size; at += word)
		hash = add_word(hash, xp_load(bytes + at, word));
	if (size >= word)
		last = xp_load(bytes + size - word, word);
	for (size_t at = 0; size < word && at < size; at++)
		last = last << CHAR_BIT | bytes[at];
	return (uint32_t)(add_word(add_word(hash, last), 0) >> 32);
}

static uint32_t slot_for(uint32_t hash, size_t index)
{
	return (hash & ~(uint32_t)INDEX_MASK) | (uint32_t)(index + 1);
}

static bool grow(struct xp_written_callers *written)
{
	const size_t nr_slots = MAX(2 * written->nr_slots, FIRST_NR_SLOTS);
	uint32_t *slots = xp_alloc_array(nr_slots, sizeof(*slots));

	if (!slots)
		return false;
	for (size_t index = 0; index < written->lists.count; index++) {
		const uint32_t hash = written->lists.items[index].hash;
		size_t at = hash % nr_slots;

		while (slots[at])
			at = (at + 1) % nr_slots;
		slots[at] = slot_for(hash, index);
	}
	free(written->slots);
	written->slots = slots;
	written->nr_slots = nr_slots;
	return true;
}

struct xp_caller_list *xp_find_callers(struct xp_written_callers *written, const struct xp_buffer *column,
				       uint64_t innermost, const uint8_t *bytes, size_t size)
{
	if (column->failed || (2 * written->lists.count >= written->nr_slots && !grow(written)))
		return NULL;

	const uint32_t hash = hash_of(innermost, bytes, size);
	const size_t mask = written->nr_slots - 1;
	size_t at = hash & mask;

	for (; written->slots[at]; at = (at + 1) & mask) {
		if ((written->slots[at] ^ hash) >> INDEX_BITS)
			continue;

		struct xp_caller_list *known = &written->lists.items[(written->slots[at] & INDEX_MASK) - 1];

		if (known->innermost == innermost && known->size == size &&
		    !memcmp(column->data + known->offset, bytes, size))
			return known;
	}

	struct xp_caller_list *added = xp_push(&written->lists);

	if (!added)
		return NULL;
	*added = (struct xp_caller_list){.innermost = innermost, .size = (uint32_t)size, .hash = hash};
	written->slots[at] = slot_for(hash, written->lists.count - 1);
	return added;
}

void xp_written_callers_clear(struct xp_written_callers *written)
{
	if (written->lists.count)
		memset(written->slots, 0, written->nr_slots * sizeof(*written->slots));
	written->lists.count = 0;
}

void xp_written_callers_free(struct xp_written_callers *written)
{
	free(written->lists.items);
	free(written->slots);
}
