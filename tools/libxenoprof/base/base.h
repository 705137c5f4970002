/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Errors, growing arrays, bytes, interning and text, for every stage. */
#ifndef XP_BASE_H
#define XP_BASE_H

#include <endian.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "xenoprof.h"

#define XP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define XP_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define XP_NS_PER_SECOND UINT64_C(1000000000)
#define XP_NS_PER_MS UINT64_C(1000000)
#define XP_PAGE_SIZE UINT64_C(4096)
#define XP_FOREVER UINT64_MAX

/* error.c. The macros are false, for "return xp_fail(...)". */
void xp_set_error(struct xp_error *error, const char *format, ...) XP_PRINTF(2);
void xp_set_error_v(struct xp_error *error, const char *format, va_list arguments)
	__attribute__((format(printf, 2, 0)));
#define xp_fail(...) (xp_set_error(__VA_ARGS__), false)
#define xp_no_memory(error) xp_fail(error, "out of memory")
void xp_notify(const struct xp_listener *listener, const char *format, ...) XP_PRINTF(2);

/* buffer.c */
#define XP_VECTOR(type) \
	struct { \
		type *items; \
		size_t count, capacity; \
	}
/* A new zeroed item at the end, or NULL. */
#define xp_push(vector) \
	((__typeof__((vector)->items))xp_vector_push(&(vector)->items, &(vector)->count, &(vector)->capacity, \
						     sizeof(__typeof__(*(vector)->items))))
/* NOLINTBEGIN(bugprone-macro-parentheses): item is a name. */
#define xp_each(item, vector) \
	for (__typeof__(*(vector)->items) *item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)
/* NOLINTEND(bugprone-macro-parentheses) */
void *xp_vector_push(void *items_address, size_t *count, size_t *capacity, size_t item_size);
/* New items are zero. False if out of memory. */
#define xp_resize(vector, wanted) \
	xp_vector_resize(&(vector)->items, &(vector)->count, &(vector)->capacity, \
			 sizeof(__typeof__(*(vector)->items)), wanted)
bool xp_vector_resize(void *items_address, size_t *count, size_t *capacity, size_t item_size, size_t wanted);
#define xp_sort(vector, compare) \
	((vector)->count ? qsort((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), compare) \
			 : (void)0)
#define XP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* A failure sticks, so that a run of calls needs one check. */
struct xp_buffer {
	uint8_t *data; /* followed by a NUL */
	size_t size, capacity;
	bool failed;
};

bool xp_buffer_reserve(struct xp_buffer *buffer, size_t more);
void xp_put(struct xp_buffer *buffer, const void *data, size_t size);
/* Without its NUL, and with it. */
void xp_put_text(struct xp_buffer *buffer, const char *text);
void xp_put_string(struct xp_buffer *buffer, const char *text);
void xp_put_format(struct xp_buffer *buffer, const char *format, ...) XP_PRINTF(2);
const char *xp_buffer_text(const struct xp_buffer *buffer);
void xp_buffer_free(struct xp_buffer *buffer);
/* Append all that is left of fd, up to limit bytes. Sets errno; EFBIG beyond the limit. */
bool xp_put_file(struct xp_buffer *buffer, int fd, size_t limit);
bool xp_put_path(struct xp_buffer *buffer, const char *path, size_t limit);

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

static inline void xp_put_delta(struct xp_buffer *buffer, uint64_t value, uint64_t previous)
{
	const uint64_t delta = value - previous;

	xp_put_varint(buffer, (delta << 1) ^ -(delta >> 63));
}

/* Little-endian numbers at any alignment. */
static inline uint64_t xp_load(const void *bytes, size_t size)
{
	uint64_t value = 0;

	memcpy(&value, bytes, size);
	return le64toh(value);
}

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

static inline uint64_t xp_get_delta(struct xp_cursor *cursor, uint64_t previous)
{
	const uint64_t zigzag = xp_get_varint(cursor);

	return previous + ((zigzag >> 1) ^ -(zigzag & 1));
}

/* Fails, and gives 0, beyond most. */
static inline uint64_t xp_get_bounded(struct xp_cursor *cursor, uint64_t most)
{
	const uint64_t value = xp_get_varint(cursor);

	cursor->failed |= value > most;
	return value > most ? 0 : value;
}

/* Points into the cursor's bytes; "" on failure. */
const char *xp_get_string(struct xp_cursor *cursor);

/* intern.c: numbers distinct keys from 0, in the order in which they come. */
#define XP_NONE UINT32_MAX
#define XP_HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

struct xp_interner {
	struct xp_buffer keys;
	XP_VECTOR(struct xp_interned) entries;
	uint32_t *slots;
	size_t nr_slots;
};

struct xp_interned {
	size_t offset;
	uint32_t size, hash;
	uint64_t value; /* the user's; 0 at first */
};

/* XP_NONE if out of memory. */
uint32_t xp_intern(struct xp_interner *interner, const void *key, size_t size);
uint32_t xp_intern_find(const struct xp_interner *interner, const void *key, size_t size);
void xp_interner_clear(struct xp_interner *interner);
void xp_interner_free(struct xp_interner *interner);

/* Aligned to 8 and followed by a NUL. Good until the next xp_intern(). */
static inline const void *xp_interned_key(const struct xp_interner *interner, uint32_t index)
{
	return interner->keys.data + interner->entries.items[index].offset;
}

/* text.c */
/* Append text with control characters, invalid UTF-8 and those in also as \xNN. */
void xp_put_safe(struct xp_buffer *buffer, const char *text, const char *also);
/* Pad safe text with spaces to a width in characters. */
void xp_write_padded(FILE *out, const char *text, size_t width);
size_t xp_text_width(const char *text);
/* The whole text, with no sign. Base 0 is C's rule; base 16 allows 0x. */
bool xp_parse_number(const char *text, int base, uint64_t most, uint64_t *value);
bool xp_parse_seconds(const char *text, uint64_t *ns);
const char *xp_basename(const char *path);
void xp_format_hex(char *out, const uint8_t *bytes, size_t count);
/* Make it plain UTF-8 with no byte-order mark. False if it is not text. */
bool xp_decode_text(struct xp_buffer *text);
/* Cut the next line, less its CR, LF or CRLF, off *rest; NULL at the end. */
char *xp_next_line(char **rest);
char *xp_next_word(char **rest);

/* The index of a word in an array of names, or count. */
size_t xp_find_name(const char *const *names, size_t count, const char *word);

/* The items between commas, trimmed, without the empty ones. */
struct xp_list {
	char *storage;
	XP_VECTOR(const char *) words;
};

bool xp_list_split(struct xp_list *list, const char *text);
void xp_list_free(struct xp_list *list);

uint64_t xp_monotonic_ns(void);

static inline uint64_t xp_saturating_sum(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline double xp_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* child.c: a child with no descriptor but this one, which becomes 0, and deaf to the terminal. Like fork(). */
int xp_fork_helper(int fd);

#endif
