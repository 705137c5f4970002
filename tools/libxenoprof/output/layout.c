// SPDX-License-Identifier: GPL-2.0-or-later
/* Fits tables to a terminal. */
#include "output/layout.h"

/* With fewer rows a table says nothing, so a small terminal has to scroll. */
enum { MIN_ROWS = 5 };
/* A table's empty line, its titles and its line for the rest; and the shell's prompt, which may have two. */
enum { LINES_OF_A_TABLE = 3, PROMPT_LINES = 2 };

size_t xp_layout_lines(const struct xp_layout *layout, const char *text)
{
	size_t lines = 0;

	while (*text) {
		const size_t length = strcspn(text, "\n");

		lines += layout->columns && length ? howmany(length, layout->columns) : 1;
		text += length + (text[length] != 0);
	}
	return lines;
}

size_t xp_layout_note_lines(const struct xp_layout *layout, const struct xp_note_list *notes)
{
	const size_t columns = layout->columns ? layout->columns : SIZE_MAX / 2;
	size_t lines = xp_strings_count(&notes->shown) > 1;

	for (uint32_t i = 1; i < xp_strings_count(&notes->shown); i++)
		lines += howmany(strlen("Note: ") + xp_text_width(xp_string(&notes->shown, i)), columns);
	return lines + (notes->nr_left_out != 0);
}

size_t xp_layout_rows(const struct xp_layout *layout, size_t nr_tables, size_t other_lines)
{
	const size_t taken = other_lines + nr_tables * LINES_OF_A_TABLE + PROMPT_LINES;

	if (!layout->lines)
		return layout->max_rows;
	return MAX((layout->lines - MIN(taken, layout->lines)) / MAX(nr_tables, 1), MIN_ROWS);
}
