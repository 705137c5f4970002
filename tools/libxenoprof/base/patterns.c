// SPDX-License-Identifier: GPL-2.0-or-later
/* Files each pattern under a piece of plain text that it needs, so that a name meets only those that may fit. */
#include <fnmatch.h>

#include "base/patterns.h"

#define SPECIALS "*?[\\"

enum { MAX_LITERAL = 31 };

void xp_patterns_add_name(struct xp_patterns *patterns, const char *name)
{
	xp_intern(&patterns->texts, name, strlen(name));
}

/* The longest run of plain characters. All from the first bracket or backslash to the last counts as special. */
static const char *longest_literal(const char *pattern, size_t *longest)
{
	const char *found = pattern;

	*longest = 0;
	for (const char *at = pattern; *at;) {
		const size_t length = strcspn(at, SPECIALS);

		if (length > *longest) {
			found = at;
			*longest = length;
		}
		at += length;
		if (strchr(at, '\\') && *at != '*' && *at != '?')
			break;
		if (*at == '[' && strchr(at, ']'))
			at = strrchr(at, ']');
		if (*at)
			at++;
	}
	*longest = MIN(*longest, MAX_LITERAL);
	return found;
}

void xp_patterns_add(struct xp_patterns *patterns, const char *pattern)
{
	const size_t nr_known = patterns->texts.entries.count;
	const uint32_t number = xp_intern(&patterns->texts, pattern, strlen(pattern));
	size_t length;

	if (number != nr_known || !strpbrk(pattern, SPECIALS))
		return;

	const char *text = longest_literal(pattern, &length);
	const uint32_t literal = xp_intern(&patterns->literals, text, length);

	if (literal == XP_NONE)
		return;
	patterns->texts.entries.items[number].value = patterns->literals.entries.items[literal].value;
	patterns->literals.entries.items[literal].value = number + 1;
	patterns->literal_lengths |= UINT64_C(1) << length;
}

/* Try the patterns that are filed under that part of the name. */
static bool matches_by(const struct xp_patterns *patterns, const char *name, const char *part, size_t length)
{
	const uint32_t literal = xp_intern_find(&patterns->literals, part, length);
	uint64_t next = literal == XP_NONE ? 0 : patterns->literals.entries.items[literal].value;

	for (; next; next = patterns->texts.entries.items[next - 1].value)
		if (!fnmatch(xp_interned_key(&patterns->texts, (uint32_t)next - 1), name, 0))
			return true;
	return false;
}

bool xp_patterns_match(const struct xp_patterns *patterns, const char *name)
{
	const size_t size = strlen(name);

	if (xp_intern_find(&patterns->texts, name, size) != XP_NONE || matches_by(patterns, name, name, 0))
		return true;
	for (size_t length = 1; length <= MIN(size, MAX_LITERAL); length++) {
		if (!(patterns->literal_lengths >> length & 1))
			continue;
		for (size_t at = 0; at + length <= size; at++)
			if (matches_by(patterns, name, name + at, length))
				return true;
	}
	return false;
}

void xp_patterns_free(struct xp_patterns *patterns)
{
	xp_interner_free(&patterns->texts);
	xp_interner_free(&patterns->literals);
}
