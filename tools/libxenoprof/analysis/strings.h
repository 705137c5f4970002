/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pool of names, each safe for a terminal and each with a small number. Number 0 is "", for a name not known. */
#ifndef XP_ANALYSIS_STRINGS_H
#define XP_ANALYSIS_STRINGS_H

#include "base/base.h"

/* One that is all zero has only "". */
struct xp_strings {
	struct xp_interner texts; /* number N is key N - 1 */
};

/* The number of the text, once it is made safe. 0 for NULL, and if out of memory. */
uint32_t xp_strings_add(struct xp_strings *strings, const char *text);
/* Add all of another pool to an empty one, so that they keep their numbers. */
void xp_strings_copy(struct xp_strings *strings, const struct xp_strings *other);
void xp_strings_free(struct xp_strings *strings);

/* With "". */
static inline uint32_t xp_strings_count(const struct xp_strings *strings)
{
	return (uint32_t)strings->texts.entries.count + 1;
}

/* Valid until the next xp_strings_add(). */
static inline const char *xp_string(const struct xp_strings *strings, uint32_t number)
{
	return number ? xp_interned_key(&strings->texts, number - 1) : "";
}

#endif
