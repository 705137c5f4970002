// SPDX-License-Identifier: GPL-2.0-or-later
/* Leaves out what says least first: the arguments of templates and the parameters, from the deepest up. */
#include "output/shorten.h"

#define DOTS "..."

enum { MAX_KEPT_DEPTH = 3 };

/*
 * Only a bracket behind a name opens a list. So "operator<" is none, nor "(inlined)", nor the first of Rust's
 * "<T as Trait>::method", which has the name in it.
 */
static bool opens_list(const char *text, const char *at)
{
	static const char operator[] = "operator";
	const size_t length = strlen(operator);
	const size_t before = (size_t)(at - text);

	if ((*at != '<' && *at != '(') || !before || strchr(" <", at[-1]))
		return false;
	return *at == '(' || before < length || strncmp(at - length, operator, length) != 0;
}

/* The bracket that closes the one at the start, or NULL. */
static const char *end_of_list(const char *start)
{
	const char close = *start == '<' ? '>' : ')';
	size_t depth = 0;

	for (const char *at = start; *at; at++) {
		if (*at == *start)
			depth++;
		else if (*at == close && at[-1] != '-' && !--depth)
			return at;
	}
	return NULL;
}

/* With dots for each list that lies within so many others. */
static void put_to_depth(struct xp_buffer *out, const char *text, unsigned int kept_depth)
{
	const char *ends[MAX_KEPT_DEPTH];
	unsigned int depth = 0;

	for (const char *at = text; *at; at++) {
		const char *end = opens_list(text, at) ? end_of_list(at) : NULL;

		xp_put(out, at, 1);
		if (depth && at >= ends[depth - 1]) {
			depth--;
		} else if (end && depth < kept_depth) {
			ends[depth++] = end;
		} else if (end && (size_t)(end - at - 1) > strlen(DOTS)) {
			xp_put_text(out, DOTS);
			at = end - 1;
		}
	}
}

static const char *skip_characters(const char *text, size_t count)
{
	for (; count; count--)
		do
			text++;
		while ((*text & 0xc0) == 0x80);
	return text;
}

/* The end has the function's own name, so most is kept of that. */
static void cut_middle(struct xp_buffer *text, size_t width)
{
	const size_t nr_kept = width - strlen(DOTS);
	const char *start = xp_buffer_text(text);
	const char *tail = skip_characters(start, xp_text_width(start) - (nr_kept - nr_kept / 3));
	const size_t head_size = (size_t)(skip_characters(start, nr_kept / 3) - start);
	const size_t tail_size = strlen(tail);

	memmove(text->data + head_size + strlen(DOTS), tail, tail_size + 1);
	text->size = head_size + strlen(DOTS) + tail_size;
	memset(text->data + head_size, '.', strlen(DOTS));
}

const char *xp_shorten(const char *text, size_t width, struct xp_buffer *room)
{
	if (xp_text_width(text) <= width)
		return text;
	for (unsigned int depth = MAX_KEPT_DEPTH + 1; depth--;) {
		room->size = 0;
		put_to_depth(room, text, depth);
		if (xp_text_width(xp_buffer_text(room)) <= width)
			return xp_buffer_text(room);
	}
	cut_middle(room, MAX(width, strlen(DOTS)));
	return xp_buffer_text(room);
}
