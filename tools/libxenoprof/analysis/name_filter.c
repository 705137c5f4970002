// SPDX-License-Identifier: GPL-2.0-or-later
/* Tests each name only once, however many samples have it. */
#include "analysis/name_filter.h"
#include "symbols/demangle.h"

enum verdict { UNTESTED, ACCEPTED, REFUSED };

typedef void pattern_adder(struct xp_patterns *patterns, const char *text);

/* The names that it is to meet are safe text. */
static void add_safely(struct xp_name_filter *filter, pattern_adder *add, const char *text)
{
	char *demangled = xp_demangle(text);
	struct xp_buffer safe = {0};

	xp_put_safe(&safe, text, "");
	add(&filter->patterns, xp_buffer_text(&safe));
	if (demangled)
		xp_patterns_add_name(&filter->patterns, demangled);
	xp_buffer_free(&safe);
	free(demangled);
}

void xp_name_filter_add_function(struct xp_name_filter *filter, const char *name)
{
	add_safely(filter, xp_patterns_add_name, name);
}

/* A comma within brackets is part of a name, as in "max(int, int)". */
static size_t item_length(const char *list)
{
	size_t depth = 0;
	size_t length = 0;

	for (; list[length] && (list[length] != ',' || depth); length++) {
		if (strchr("(<[", list[length]))
			depth++;
		else if (strchr(")>]", list[length]) && depth)
			depth--;
	}
	return length;
}

bool xp_name_filter_add_list(struct xp_name_filter *filter, const char *list)
{
	struct xp_buffer item = {0};
	bool has_any = false;

	for (list += strspn(list, ", \t\r\n"); *list; list += strspn(list, ", \t\r\n")) {
		const size_t length = item_length(list);
		size_t trimmed = length;

		while (strchr(" \t\r\n", list[trimmed - 1]))
			trimmed--;
		item.size = 0;
		xp_put(&item, list, trimmed);
		add_safely(filter, xp_patterns_add, xp_buffer_text(&item));
		has_any = true;
		list += length;
	}
	xp_buffer_free(&item);
	return has_any;
}

/* Of "shapes::Circle::spin(long) const", up to the parameters; 0 if it has none. */
static size_t length_before_parameters(const char *name)
{
	const char *at = strrchr(name, ')');

	for (size_t depth = 0; at && at > name; at--) {
		if (*at == ')')
			depth++;
		else if (*at == '(' && !--depth)
			return strchr(strrchr(name, ')'), ':') ? 0 : (size_t)(at - name);
	}
	return 0;
}

static bool matches(const struct xp_patterns *patterns, const char *name)
{
	const size_t length = length_before_parameters(name);
	struct xp_buffer bare = {0};

	if (xp_patterns_match(patterns, name))
		return true;
	if (!length)
		return false;
	xp_put(&bare, name, length);

	const bool is_match = xp_patterns_match(patterns, xp_buffer_text(&bare));

	xp_buffer_free(&bare);
	return is_match;
}

bool xp_name_filter_accepts(struct xp_name_filter *filter, const struct xp_strings *strings, uint32_t name)
{
	if (xp_name_filter_is_all(filter))
		return true;
	if (!name || (name >= filter->verdicts.count && !xp_resize(&filter->verdicts, name + 1)))
		return false;

	uint8_t *verdict = &filter->verdicts.items[name];

	if (*verdict == UNTESTED)
		*verdict = matches(&filter->patterns, xp_string(strings, name)) ? ACCEPTED : REFUSED;
	return *verdict == ACCEPTED;
}

void xp_name_filter_free(struct xp_name_filter *filter)
{
	xp_patterns_free(&filter->patterns);
	free(filter->verdicts.items);
}
