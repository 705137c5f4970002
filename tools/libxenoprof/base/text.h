/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the text that users bring, and showing the names that guests choose. */
#ifndef XP_BASE_TEXT_H
#define XP_BASE_TEXT_H

#include "base/buffer.h"
#include "base/vector.h"

/* Append text with control characters, invalid UTF-8 and those in also as \xNN. */
void xp_put_safe(struct xp_buffer *buffer, const char *text, const char *also);
/* The length of the printable ASCII that the text begins with. */
size_t xp_plain_length(const char *text);
/* Like xp_put_safe(), into a fixed array, cut at a whole character. */
void xp_copy_safe(char *out, size_t size, const char *text);
/* Of safe text, in characters. */
size_t xp_text_width(const char *text);
/* The whole text, with no sign. Base 0 is C's rule; base 16 allows 0x. */
bool xp_parse_number(const char *text, int base, uint64_t most, uint64_t *value);
bool xp_parse_seconds(const char *text, uint64_t *ns);
void xp_format_hex(char *out, const uint8_t *bytes, size_t count);
/* Make it plain UTF-8 with no byte-order mark. False if it is not text. */
bool xp_decode_text(struct xp_buffer *text);
/* Cut the next line, less its CR, LF or CRLF, off *rest; NULL at the end. */
char *xp_next_line(char **rest);
char *xp_next_word(char **rest);

/* The ending of a noun that follows this count. */
static inline const char *xp_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

bool xp_starts_with(const char *text, const char *prefix);
/* The index of a word in an array of names, or count. */
size_t xp_find_name(const char *const *names, size_t count, const char *word);

/* The items between commas, trimmed, without the empty ones. */
struct xp_list {
	char *storage;
	XP_VECTOR(const char *) words;
};

bool xp_list_split(struct xp_list *list, const char *text);
void xp_list_free(struct xp_list *list);

#endif
