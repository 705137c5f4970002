// SPDX-License-Identifier: GPL-2.0-or-later
/* A grid as CSV. */
#include <inttypes.h>

#include "output/grid.h"

/* A spreadsheet would run what begins like a formula, unless an apostrophe comes first. */
static void write_text(const char *text, FILE *out)
{
	const char first = text[strspn(text, " ")];
	const bool is_formula = first && strchr("=+-@", first);
	const bool needs_quotes = is_formula || strpbrk(text, "\",;");

	if (needs_quotes)
		fputc('"', out);
	if (is_formula)
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	if (needs_quotes)
		fputc('"', out);
}

static void write_cell(const struct xp_grid *grid, size_t row, unsigned int column, FILE *out)
{
	const struct xp_grid_cell *cell = xp_grid_cell(grid, row, column);
	const enum xp_column_type type = grid->columns[column].type;
	char digits[XP_REAL_SIZE];

	if (type == XP_COLUMN_TEXT)
		write_text(xp_grid_text(grid, cell->text), out);
	else if (type == XP_COLUMN_PERCENT || type == XP_COLUMN_POINTS)
		fputs(xp_format_real(digits, cell->real), out);
	else if (cell->number != XP_UNKNOWN_NUMBER)
		fprintf(out, "%" PRIu64, cell->number);
}

static void end_cell(const struct xp_grid *grid, unsigned int column, FILE *out)
{
	fputc(column + 1 < grid->nr_columns ? ',' : '\n', out);
}

void xp_grid_write_csv(const struct xp_grid *grid, FILE *out)
{
	if (xp_out_of_memory())
		return;
	for (unsigned int column = 0; column < grid->nr_columns; column++) {
		fputs(grid->columns[column].key, out);
		end_cell(grid, column, out);
	}
	for (size_t row = 0; row < xp_grid_rows(grid); row++)
		for (unsigned int column = 0; column < grid->nr_columns; column++) {
			write_cell(grid, row, column, out);
			end_cell(grid, column, out);
		}
}
