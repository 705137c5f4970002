// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Runs of varints. One by one, each must wait for the length of the one before. So these find the ends of all in a
 * block at once.
 */
#include "base/varint.h"

enum { BLOCK_SIZE = 64, WORD_SIZE = 8 };

#define TOP_BITS UINT64_C(0x8080808080808080)

/* A word may be loaded from any byte of a block. */
static bool has_block(const struct xp_cursor *cursor)
{
	return cursor->end - cursor->at >= BLOCK_SIZE + WORD_SIZE;
}

/* A bit for each byte that is the last of a varint. The product brings the top bits of a word's bytes together. */
static uint64_t find_ends(const uint8_t *block)
{
	uint64_t ends = 0;

#pragma GCC unroll 8
	for (unsigned int at = 0; at < BLOCK_SIZE; at += WORD_SIZE)
		ends |= (~xp_load(block + at, WORD_SIZE) & TOP_BITS) * UINT64_C(0x0002040810204081) >> 56 << at;
	return ends;
}

/* Of one that has from 1 to WORD_SIZE bytes. */
static uint64_t value_at(const uint8_t *bytes, unsigned int size)
{
	uint64_t value = xp_load(bytes, WORD_SIZE) & ~TOP_BITS >> (64 - 8 * size);

	value = (value & UINT64_C(0x007f007f007f007f)) | (value & UINT64_C(0x7f007f007f007f00)) >> 1;
	value = (value & UINT64_C(0x00003fff00003fff)) | (value & UINT64_C(0x3fff00003fff0000)) >> 2;
	return (value & UINT32_MAX) | value >> 32 << 28;
}

void xp_get_deltas(struct xp_cursor *cursor, uint64_t previous, uint64_t *values, size_t count)
{
	for (const uint64_t *end = values + count; values < end;) {
		const uint8_t *block = cursor->at;
		unsigned int start = 0;

		for (uint64_t ends = has_block(cursor) ? find_ends(block) : 0; ends && values < end; ends &= ends - 1) {
			const unsigned int next = (unsigned int)__builtin_ctzll(ends) + 1;

			if (next - start > WORD_SIZE)
				break;
			previous += xp_from_zigzag(value_at(block + start, next - start));
			*values++ = previous;
			start = next;
		}
		cursor->at += start;

		/* It is long, or reaches beyond the block. */
		if (values < end) {
			previous = xp_get_delta(cursor, previous);
			*values++ = previous;
		}
	}
}

void xp_skip_varints(struct xp_cursor *cursor, size_t count)
{
	const uint8_t *at = cursor->at;

	/* Whole words, while each ends fewer than are left. The product adds the bits up. */
	for (; count && cursor->end - at >= WORD_SIZE; at += WORD_SIZE) {
		uint64_t ends = ~xp_load(at, WORD_SIZE) & TOP_BITS;
		const size_t nr_ends = (ends >> 7) * (TOP_BITS >> 7) >> 56;

		if (nr_ends >= count) {
			while (--count)
				ends &= ends - 1;
			cursor->at = at + __builtin_ctzll(ends) / 8 + 1;
			return;
		}
		count -= nr_ends;
	}
	for (; count && at < cursor->end; at++)
		count -= *at < 0x80;
	cursor->at = at;
	cursor->failed |= count != 0;
}
