/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of names and of shell patterns. To test a name against it takes hardly longer if it is large. */
#ifndef XP_BASE_PATTERNS_H
#define XP_BASE_PATTERNS_H

#include "base/intern.h"

/* One that is all zero is empty. */
struct xp_patterns {
	struct xp_interner texts;    /* the value of a pattern is 1 + the one before it with the same literal, or 0 */
	struct xp_interner literals; /* plain text that a pattern needs in a name; the value is 1 + the last such */
	uint64_t literal_lengths;    /* a bit for each that there is */
};

void xp_patterns_add_name(struct xp_patterns *patterns, const char *name);
/* As for fnmatch(). It stands for its own text too, which may be a name such as "operator*". */
void xp_patterns_add(struct xp_patterns *patterns, const char *pattern);
bool xp_patterns_match(const struct xp_patterns *patterns, const char *name);
void xp_patterns_free(struct xp_patterns *patterns);

static inline bool xp_patterns_are_empty(const struct xp_patterns *patterns)
{
	return !patterns->texts.entries.count;
}

#endif
