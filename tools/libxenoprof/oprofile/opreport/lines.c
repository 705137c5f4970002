// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds the cells of a sheet up into lines, and orders them. */
#include "oprofile/opreport/lines.h"

/* There is room for both profiles of a differential. */
static size_t counts_per_line(const struct xp_op_lines *lines)
{
	return 2 * lines->sheet->columns.count;
}

const uint64_t *xp_op_line_counts(const struct xp_op_lines *lines, uint32_t line)
{
	return &lines->counts.items[line * counts_per_line(lines)];
}

uint32_t xp_op_lines_add(struct xp_op_lines *lines, struct xp_op_key key, uint32_t column, uint64_t samples)
{
	const uint32_t line = xp_intern(&lines->keys, &key, sizeof(key));

	if (line == XP_NONE)
		return XP_NONE;
	if (line == lines->order.count) {
		uint32_t *added = xp_push(&lines->order);

		if (!added)
			return XP_NONE;
		*added = line;
		if (!xp_resize(&lines->counts, lines->order.count * counts_per_line(lines)))
			return XP_NONE;
	}
	lines->counts.items[line * counts_per_line(lines) + column] += samples;
	return line;
}

static int compare_by(const struct xp_op_lines *lines, enum xp_op_sort_key sort_key, uint32_t left, uint32_t right)
{
	const struct xp_op_sheet *sheet = lines->sheet;
	const struct xp_op_key *a = xp_op_line_key(lines, left);
	const struct xp_op_key *b = xp_op_line_key(lines, right);

	switch (sort_key) {
	case XP_SORT_SAMPLE:
		/* The most come first, by the first column alone. */
		return XP_ORDER(xp_op_line_counts(lines, right)[0], xp_op_line_counts(lines, left)[0]);
	case XP_SORT_IMAGE:
		return strcmp(xp_op_path_text(sheet, a->image), xp_op_path_text(sheet, b->image));
	case XP_SORT_APP:
		return strcmp(xp_op_path_text(sheet, a->app), xp_op_path_text(sheet, b->app));
	case XP_SORT_SYMBOL:
		return strcmp(xp_op_symbol_text(sheet, a), xp_op_symbol_text(sheet, b));
	case XP_SORT_DEBUG:
		return strverscmp(xp_op_path_text(sheet, a->source_line), xp_op_path_text(sheet, b->source_line));
	default:
		return XP_ORDER(a->address, b->address);
	}
}

static int compare_forwards(const struct xp_op_lines *lines, uint32_t a, uint32_t b)
{
	for (size_t i = 0; i < XP_NR_SORT_KEYS; i++) {
		const int order = compare_by(lines, lines->sheet->order.keys[i], a, b);

		if (order)
			return order;
	}
	return XP_ORDER(a, b);
}

static int compare_lines(const void *left, const void *right, void *context)
{
	const struct xp_op_lines *lines = context;
	const uint32_t a = *(const uint32_t *)left;
	const uint32_t b = *(const uint32_t *)right;

	return lines->sheet->options->reverse ? compare_forwards(lines, b, a) : compare_forwards(lines, a, b);
}

/* It is enough to reach it in one column, of either profile. */
static bool reaches_threshold(const struct xp_op_lines *lines, uint32_t line)
{
	const struct xp_op_sheet *sheet = lines->sheet;
	const uint64_t *counts = xp_op_line_counts(lines, line);

	for (size_t i = 0; i < sheet->columns.count; i++) {
		const struct xp_op_column *column = &sheet->columns.items[i];
		const double share = xp_percent(counts[i], column->total);
		const double share_before = xp_percent(counts[xp_op_column_before(sheet, i)], column->total_before);

		if (MAX(share, share_before) >= sheet->options->threshold)
			return true;
	}
	return false;
}

void xp_op_lines_sort(struct xp_op_lines *lines)
{
	size_t kept = 0;

	xp_each (line, &lines->order)
		if (reaches_threshold(lines, *line))
			lines->order.items[kept++] = *line;
	lines->order.count = kept;
	if (kept)
		qsort_r(lines->order.items, kept, sizeof(*lines->order.items), compare_lines, lines);
}

void xp_op_lines_free(struct xp_op_lines *lines)
{
	xp_interner_free(&lines->keys);
	free(lines->counts.items);
	free(lines->order.items);
}
