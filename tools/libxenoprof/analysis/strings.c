// SPDX-License-Identifier: GPL-2.0-or-later
/* A pool of names. */
#include "analysis/strings.h"

static uint32_t add_safe(struct xp_strings *strings, const char *text, size_t size)
{
	const uint32_t key = size ? xp_intern(&strings->texts, text, size) : XP_NONE;

	return key == XP_NONE ? 0 : key + 1;
}

uint32_t xp_strings_add(struct xp_strings *strings, const char *text)
{
	struct xp_buffer safe = {0};

	if (!text)
		return 0;

	/* Nearly every name is plain, and needs no copy. */
	const size_t plain = xp_plain_length(text);

	if (!text[plain])
		return add_safe(strings, text, plain);

	xp_put_safe(&safe, text, "");

	const uint32_t number = add_safe(strings, xp_buffer_text(&safe), safe.size);

	xp_buffer_free(&safe);
	return number;
}

void xp_strings_copy(struct xp_strings *strings, const struct xp_strings *other)
{
	for (uint32_t key = 0; key < other->texts.entries.count; key++)
		add_safe(strings, xp_interned_key(&other->texts, key), other->texts.entries.items[key].size);
}

void xp_strings_free(struct xp_strings *strings)
{
	xp_interner_free(&strings->texts);
}
