// SPDX-License-Identifier: GPL-2.0-or-later
/* Reading the text that users bring, and showing the names that guests choose. */
#include <ctype.h>
#include <errno.h>
#include <iconv.h>

#include "base/memory.h"
#include "base/text.h"

enum { ESCAPE_LENGTH = sizeof("\\xNN") - 1 };

/* The length of the UTF-8 sequence that begins with this byte; 0 if none does. */
static size_t sequence_length(unsigned char first)
{
	if (first < 0x80)
		return 1;
	if (first < 0xc0)
		return 0;
	if (first < 0xe0)
		return 2;
	if (first < 0xf0)
		return 3;
	return first < 0xf8 ? 4 : 0;
}

/* The length of the printable UTF-8 character at text, or 0. */
static size_t printable_length(const unsigned char *text)
{
	static const uint32_t least[] = {0, 0x20, 0xa0, 0x800, 0x10000};
	const size_t length = sequence_length(*text);
	uint32_t code = length == 1 ? *text : *text & (0x7fU >> length);

	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}

	const bool surrogate = code >= 0xd800 && code <= 0xdfff;
	const bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);

	return code < least[length] || code == 0x7f || code > 0x10ffff || surrogate || reorders ? 0 : length;
}

size_t xp_plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

void xp_put_safe(struct xp_buffer *buffer, const char *text, const char *also)
{
	const char *listed = text + strcspn(text, also);

	while (*text) {
		size_t plain = 0;

		if (listed < text)
			listed = text + strcspn(text, also);
		while (text + plain < listed && text[plain] >= ' ' && text[plain] <= '~')
			plain++;

		size_t length = plain;

		if (!length && text != listed)
			length = printable_length((const unsigned char *)text);
		if (length)
			xp_put(buffer, text, length);
		else
			xp_put_format(buffer, "\\x%02x", (unsigned char)*text);
		text += length ? length : 1;
	}
}

void xp_copy_safe(char *out, size_t size, const char *text)
{
	size_t used = 0;

	while (*text) {
		const size_t length = printable_length((const unsigned char *)text);
		const size_t needed = length ? length : ESCAPE_LENGTH;

		if (used + needed >= size)
			break;
		if (length)
			memcpy(out + used, text, length);
		else
			snprintf(out + used, size - used, "\\x%02x", (unsigned char)*text);
		used += needed;
		text += length ? length : 1;
	}
	out[used] = 0;
}

size_t xp_text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text++)
		width += (*text & 0xc0) != 0x80;
	return width;
}

bool xp_parse_number(const char *text, int base, uint64_t most, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, base);
	return isxdigit((unsigned char)*text) && end != text && !*end && !errno && *value <= most;
}

bool xp_parse_seconds(const char *text, uint64_t *ns)
{
	char *end;
	const double seconds = strtod(text, &end);

	if (end == text || *end || !(seconds >= 0 && seconds < 1e9))
		return false;
	*ns = (uint64_t)(seconds * 1e9 + 0.5);
	return true;
}

void xp_format_hex(char *out, const uint8_t *bytes, size_t count)
{
	*out = 0;
	for (size_t i = 0; i < count; i++)
		sprintf(out + 2 * i, "%02x", bytes[i]);
}

static bool convert_utf16(struct xp_buffer *text)
{
	struct xp_buffer utf8 = {0};
	size_t in_left = text->size;
	size_t out_left = text->size * 2;

	if (!xp_buffer_reserve(&utf8, out_left))
		return false;

	char *in = (char *)text->data;
	char *out = (char *)utf8.data;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	bool converted = false;

	if ((intptr_t)converter == -1) {
		xp_mark_if_enomem();
	} else {
		converted = iconv(converter, &in, &in_left, &out, &out_left) != (size_t)-1;
		iconv_close(converter);
	}
	if (converted) {
		text->size = 0;
		xp_put(text, utf8.data, (size_t)(out - (char *)utf8.data));
	}
	xp_buffer_free(&utf8);
	return converted && !text->failed;
}

bool xp_decode_text(struct xp_buffer *text)
{
	const char *start = xp_buffer_text(text);

	if (!strncmp(start, "\xef\xbb\xbf", 3)) {
		text->size -= 3;
		memmove(text->data, text->data + 3, text->size + 1);
	} else if ((!strncmp(start, "\xff\xfe", 2) || !strncmp(start, "\xfe\xff", 2)) && !convert_utf16(text)) {
		return false;
	}

	/* Text that has been through a web page has no-break spaces. */
	for (char *space = (char *)text->data; space && (space = strstr(space, "\xc2\xa0"));)
		memset(space, ' ', 2);
	return strlen(xp_buffer_text(text)) == text->size;
}

char *xp_next_line(char **rest)
{
	char *line = *rest;

	if (!line || !*line)
		return NULL;

	char *end = line + strcspn(line, "\r\n");

	*rest = end;
	if (**rest == '\r')
		++*rest;
	if (**rest == '\n')
		++*rest;
	*end = 0;
	return line;
}

char *xp_next_word(char **rest)
{
	return strtok_r(NULL, " \t\f\v", rest);
}

bool xp_starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

size_t xp_find_name(const char *const *names, size_t count, const char *word)
{
	size_t index = 0;

	while (index < count && (!names[index] || strcmp(names[index], word) != 0))
		index++;
	return index;
}

bool xp_list_split(struct xp_list *list, const char *text)
{
	*list = (struct xp_list){.storage = xp_strdup(text ? text : "")};
	if (!list->storage)
		return false;
	for (char *rest = list->storage, *word; (word = strsep(&rest, ","));) {
		word += strspn(word, " \t");
		for (char *end = word + strlen(word); end > word && isspace((unsigned char)end[-1]);)
			*--end = 0;
		if (!*word)
			continue;

		const char **slot = xp_push(&list->words);

		if (!slot)
			return false;
		*slot = word;
	}
	return true;
}

void xp_list_free(struct xp_list *list)
{
	free(list->storage);
	free(list->words.items);
	*list = (struct xp_list){0};
}
