// SPDX-License-Identifier: GPL-2.0-or-later
/* A grid as CSV. */
#include <inttypes.h>
#include <math.h>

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
	else if (xp_is_real(type))
		fputs(isnan(cell->real) ? "" : xp_format_real(digits, cell->real), out);
	else if (cell->number != XP_UNKNOWN_NUMBER)
		fprintf(out, "%" PRIu64, cell->number);
}

/* The columns of a file. */
struct header {
	XP_VECTOR(const char *) keys;
};

static void add_keys(struct header *header, const struct xp_grid *grid)
{
	for (unsigned int column = 0; column < grid->nr_columns; column++) {
		const char *key = grid->columns[column].key;

		if (!key || xp_find_name(header->keys.items, header->keys.count, key) < header->keys.count)
			continue;

		const char **slot = xp_push(&header->keys);

		if (slot)
			*slot = key;
	}
}

/* nr_columns if it has none. */
static unsigned int column_of(const struct xp_grid *grid, const char *key)
{
	unsigned int column = 0;

	while (column < grid->nr_columns && (!grid->columns[column].key || strcmp(grid->columns[column].key, key) != 0))
		column++;
	return column;
}

static void write_rows(const struct header *header, const struct xp_grid *grid, const char *name, FILE *out)
{
	unsigned int *columns = xp_alloc_array(header->keys.count, sizeof(*columns));

	if (!columns)
		return;
	for (size_t i = 0; i < header->keys.count; i++)
		columns[i] = column_of(grid, header->keys.items[i]);
	for (size_t row = 0; row < xp_grid_rows(grid); row++) {
		for (size_t i = 0; i < header->keys.count; i++) {
			if (i)
				fputc(',', out);
			if (columns[i] < grid->nr_columns)
				write_cell(grid, row, columns[i], out);
		}
		if (name)
			fprintf(out, ",%s", name);
		fputc('\n', out);
	}
	free(columns);
}

void xp_grids_write_csv(const struct xp_grid *grids, const char *const *names, size_t count, FILE *out)
{
	struct header header = {0};

	for (size_t i = 0; i < count; i++)
		add_keys(&header, &grids[i]);
	if (!xp_out_of_memory()) {
		for (size_t i = 0; i < header.keys.count; i++)
			fprintf(out, "%s%s", i ? "," : "", header.keys.items[i]);
		fputs(names ? ",table\n" : "\n", out);
		for (size_t i = 0; i < count; i++)
			write_rows(&header, &grids[i], names ? names[i] : NULL, out);
	}
	free((void *)header.keys.items);
}

void xp_grid_write_csv(const struct xp_grid *grid, FILE *out)
{
	xp_grids_write_csv(grid, NULL, 1, out);
}
