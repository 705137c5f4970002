// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds the cells of a sheet up into lines, and orders them. */
#include "oprofile/opreport/opreport.h"

uint32_t xp_lines_add(struct xp_lines *lines, struct xp_line_key key, uint32_t column, uint64_t samples)
{
	const uint32_t line = xp_intern(&lines->keys, &key, sizeof(key));

	if (line == XP_NONE || (line == lines->order.count &&
				(!xp_push(&lines->order) ||
				 !xp_resize(&lines->counts, lines->order.count * lines->sheet->columns.count * 2))))
		return XP_NONE;
	lines->order.items[line] = line;
	xp_line_counts(lines, line)[column] += samples;
	return line;
}

static int compare_by(const struct xp_lines *lines, enum xp_sort_key by, uint32_t left, uint32_t right)
{
	const struct xp_sheet *sheet = lines->sheet;
	const struct xp_line_key *a = xp_line_key(lines, left), *b = xp_line_key(lines, right);

	switch (by) {
	case XP_SORT_SAMPLE:
		return XP_ORDER(*xp_line_counts(lines, right), *xp_line_counts(lines, left));
	case XP_SORT_IMAGE:
		return strcmp(xp_op_image(sheet, a->image), xp_op_image(sheet, b->image));
	case XP_SORT_APP:
		return strcmp(xp_op_image(sheet, a->app), xp_op_image(sheet, b->app));
	case XP_SORT_SYMBOL:
		return strcmp(xp_op_symbol(sheet, a), xp_op_symbol(sheet, b));
	case XP_SORT_DEBUG:
		return strverscmp(xp_op_image(sheet, a->source_line), xp_op_image(sheet, b->source_line));
	default:
		return XP_ORDER(a->address, b->address);
	}
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct xp_lines *lines = context;
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	int order = 0;

	for (size_t i = 0; !order && i < XP_NR_SORT_KEYS; i++)
		order = compare_by(lines, lines->sheet->order[i], a, b);
	order = order ? XP_ORDER(order, 0) : XP_ORDER(a, b);
	return lines->sheet->options->reverse ? -order : order;
}

static bool reaches_threshold(const struct xp_lines *lines, uint32_t line)
{
	const struct xp_sheet *sheet = lines->sheet;
	const uint64_t *counts = xp_line_counts(lines, line);

	for (size_t i = 0; i < sheet->columns.count; i++)
		if (MAX(xp_percent(counts[i], sheet->columns.items[i].total),
			xp_percent(counts[sheet->columns.count + i], sheet->columns.items[i].total_before)) >=
		    sheet->options->threshold)
			return true;
	return false;
}

void xp_lines_arrange(struct xp_lines *lines)
{
	size_t kept = 0;

	xp_each (line, &lines->order)
		if (reaches_threshold(lines, *line))
			lines->order.items[kept++] = *line;
	lines->order.count = kept;
	if (kept)
		qsort_r(lines->order.items, kept, sizeof(uint32_t), compare_lines, lines);
}

void xp_lines_free(struct xp_lines *lines)
{
	xp_interner_free(&lines->keys);
	free(lines->counts.items);
	free(lines->order.items);
}
