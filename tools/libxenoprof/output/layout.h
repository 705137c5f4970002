/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How much of its tables an output shows. */
#ifndef XP_OUTPUT_LAYOUT_H
#define XP_OUTPUT_LAYOUT_H

#include "output/notes.h"

/* The user's limit on rows, or else the terminal's height; and its width. All zero is no limit. */
struct xp_layout {
	size_t max_rows;
	size_t lines, columns;
};

static inline struct xp_layout xp_layout_of(const struct xp_report_options *options)
{
	if (options->max_rows)
		return (struct xp_layout){.max_rows = options->max_rows, .columns = options->screen_columns};
	return (struct xp_layout){.lines = options->screen_lines, .columns = options->screen_columns};
}

/* The lines of the terminal that a text takes. */
size_t xp_layout_lines(const struct xp_layout *layout, const char *text);
size_t xp_layout_note_lines(const struct xp_layout *layout, const struct xp_note_list *notes);
/* The most rows for each of so many tables, beside so many other lines; 0 for all. */
size_t xp_layout_rows(const struct xp_layout *layout, size_t nr_tables, size_t other_lines);

#endif
