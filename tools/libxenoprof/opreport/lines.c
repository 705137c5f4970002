// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds the cells of a sheet up into lines, and orders them. */
#include "opreport/opreport.h"

bool xp_lines_add(struct xp_lines *lines, const struct xp_cell *cell, struct xp_line_key key)
{
	const uint32_t line = xp_intern(&lines->keys, &key, sizeof(key));

	if (line == lines->order.count) {
		uint32_t *slot = xp_push(&lines->order);

		if (!slot)
			return false;
		*slot = line;
		for (size_t i = 0; i < lines->sheet->columns.count; i++)
			if (!xp_push(&lines->counts))
				return false;
	}
	if (line != XP_NONE)
		xp_line_counts(lines, line)[cell->column] += cell->samples;
	return line != XP_NONE;
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct xp_lines *lines = context;
	const struct xp_profile *profile = &lines->sheet->profile;
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = 0;

	for (size_t i = 0; !order && i < lines->sheet->columns.count; i++)
		order = XP_ORDER(xp_line_counts(lines, b)[i], xp_line_counts(lines, a)[i]);
	if (!order)
		order = strcmp(xp_profile_string(profile, xp_line_key(lines, a)->image),
			       xp_profile_string(profile, xp_line_key(lines, b)->image));
	if (!order)
		order = strcmp(xp_profile_string(profile, xp_line_key(lines, a)->app),
			       xp_profile_string(profile, xp_line_key(lines, b)->app));
	return order ? order
		     : strcmp(xp_profile_string(profile, xp_line_key(lines, a)->symbol),
			      xp_profile_string(profile, xp_line_key(lines, b)->symbol));
}

void xp_lines_sort(struct xp_lines *lines)
{
	if (lines->order.count)
		qsort_r(lines->order.items, lines->order.count, sizeof(uint32_t), compare_lines, lines);
}

void xp_lines_free(struct xp_lines *lines)
{
	xp_interner_free(&lines->keys);
	free(lines->counts.items);
	free(lines->order.items);
}

bool xp_line_passes(const struct xp_lines *lines, uint32_t line)
{
	for (size_t i = 0; i < lines->sheet->columns.count; i++)
		if (xp_percent(xp_line_counts(lines, line)[i], lines->sheet->columns.items[i].total) >=
		    lines->sheet->options->threshold)
			return true;
	return false;
}
