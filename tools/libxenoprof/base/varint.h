/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers in bytes: LEB128 varints, zigzag differences, and plain little-endian words. */
#ifndef XP_BASE_VARINT_H
#define XP_BASE_VARINT_H

#include <endian.h>

#include "base/buffer.h"

/* Inline, since each sample passes here several times. These two write no NUL. */
static inline void xp_put_varint(struct xp_buffer *buffer, uint64_t value)
{
	enum { MOST_BYTES = 10 };

	if (buffer->capacity - buffer->size <= MOST_BYTES && !xp_buffer_reserve(buffer, MOST_BYTES))
		return;

	uint8_t *at = buffer->data + buffer->size;

	/* Without a branch on the length, as in xp_get_varint(). */
	if (value < 1 << 21) {
		const unsigned int more = (value >= 1 << 7) + (value >= 1 << 14);
		const uint32_t word =
			htole32((uint32_t)((value & 0x7f) | (value << 1 & 0x7f00) | (value << 2 & 0x7f0000)) |
				0x8080U >> (16 - 8 * more));

		memcpy(at, &word, sizeof(word));
		buffer->size += more + 1;
		return;
	}
	for (; value >= 0x80; value >>= 7)
		*at++ = (uint8_t)(value | 0x80);
	*at++ = (uint8_t)value;
	buffer->size = (size_t)(at - buffer->data);
}

static inline uint64_t xp_to_zigzag(uint64_t delta)
{
	return (delta << 1) ^ -(delta >> 63);
}

static inline void xp_put_delta(struct xp_buffer *buffer, uint64_t value, uint64_t previous)
{
	xp_put_varint(buffer, xp_to_zigzag(value - previous));
}

/* Little-endian numbers at any alignment. */
static inline uint64_t xp_load(const void *bytes, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, bytes, size);
	return le64toh(value);
}

/* A place in bytes that are being read. Once a read has failed, so has the cursor. */
struct xp_cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline uint64_t xp_get_varint(struct xp_cursor *cursor)
{
	uint64_t value = 0;

	/* Most have three bytes or fewer, in no order that a branch could learn. */
	if (cursor->end - cursor->at >= 4) {
		const uint32_t word = (uint32_t)xp_load(cursor->at, 4), stops = ~word & 0x808080;
		const uint32_t bytes = word & (stops ^ (stops - 1));

		if (stops) {
			cursor->at += __builtin_ctz(stops) / 8 + 1;
			return (bytes & 0x7f) | (bytes >> 1 & 0x3f80) | (bytes >> 2 & 0x1fc000);
		}
	}
	for (unsigned int shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		const uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return value;
	}
	cursor->failed = true;
	return 0;
}

static inline uint64_t xp_from_zigzag(uint64_t zigzag)
{
	return (zigzag >> 1) ^ -(zigzag & 1);
}

static inline uint64_t xp_get_delta(struct xp_cursor *cursor, uint64_t previous)
{
	return previous + xp_from_zigzag(xp_get_varint(cursor));
}

/* For a run of them, these two are faster. Each of the values is a delta from the one before. */
void xp_get_deltas(struct xp_cursor *cursor, uint64_t previous, uint64_t *values, size_t count);
void xp_skip_varints(struct xp_cursor *cursor, size_t count);

/* Fails, and gives 0, beyond most. */
static inline uint64_t xp_get_bounded(struct xp_cursor *cursor, uint64_t most)
{
	const uint64_t value = xp_get_varint(cursor);

	cursor->failed |= value > most;
	return value > most ? 0 : value;
}

/* Points into the cursor's bytes; "" on failure. */
static inline const char *xp_get_string(struct xp_cursor *cursor)
{
	const uint8_t *text = cursor->at;
	const uint8_t *end = memchr(text, 0, (size_t)(cursor->end - text));

	if (!end) {
		cursor->failed = true;
		return "";
	}
	cursor->at = end + 1;
	return (const char *)text;
}

#endif
