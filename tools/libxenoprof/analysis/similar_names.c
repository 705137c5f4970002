// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the names that have a text in them, as "do_page_fault.part.0" and "mm::fault(int)" have "fault". */
#include "analysis/similar_names.h"

void xp_similar_names_offer(struct xp_similar_names *similar, uint32_t name)
{
	if (!name || similar->count == XP_MAX_SIMILAR_NAMES)
		return;
	for (unsigned int i = 0; i < similar->count; i++)
		if (similar->names[i] == name)
			return;
	if (strcasestr(xp_string(similar->strings, name), similar->wanted))
		similar->names[similar->count++] = name;
}

bool xp_fail_no_function(const struct xp_similar_names *similar, const char *rest, struct xp_error *error)
{
	struct xp_buffer advice = {0};

	xp_put_text(&advice, similar->count ? "Some with such a name:" : "A plain report lists the functions");
	for (unsigned int i = 0; i < similar->count; i++)
		xp_put_format(&advice, "%s '%.200s'", i ? "," : "", xp_string(similar->strings, similar->names[i]));
	xp_set_error(error, XP_ERROR_NOT_FOUND, "no function '%.200s' %s. %s.", similar->wanted, rest,
		     xp_buffer_text(&advice));
	xp_buffer_free(&advice);
	return false;
}
