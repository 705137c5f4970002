// SPDX-License-Identifier: GPL-2.0-or-later
/* A grid as a table for people. Every table but OProfile's is laid out here. */
#include <inttypes.h>
#include <math.h>

#include "output/grid.h"
#include "output/shorten.h"

enum { USUAL_MAX_WIDTH = 48, CELL_SIZE = 48, GAP_WIDTH = 2 };
/* A name would say nothing if it were shorter, so the line wraps. */
enum { MIN_SHORT_WIDTH = 24 };

#define RED_PERCENT 5.0
#define GREEN_PERCENT 0.5

#define RED "\033[31m"
#define GREEN "\033[32m"

/* A table that is being written. */
struct table {
	const struct xp_grid *grid;
	struct xp_table_style style;
	size_t widths[XP_MAX_COLUMNS];
	unsigned int last_column; /* that is shown */
	size_t short_width;	  /* of the column that may be shortened; 0 for no limit */
	struct xp_buffer shortened;
	FILE *out;
};

static void format_duration(char text[CELL_SIZE], uint64_t ns)
{
	if (ns < 10 * XP_NS_PER_MS)
		snprintf(text, CELL_SIZE, "%.2f us", (double)ns / 1e3);
	else if (ns < 10 * XP_NS_PER_SECOND)
		snprintf(text, CELL_SIZE, "%.2f ms", (double)ns / 1e6);
	else
		snprintf(text, CELL_SIZE, "%.2f s ", (double)ns / 1e9);
}

/* The result may lie in text. */
static const char *cell_text(const struct xp_grid *grid, size_t row, unsigned int column, char text[CELL_SIZE])
{
	const struct xp_grid_cell *cell = xp_grid_cell(grid, row, column);
	const enum xp_column_type type = grid->columns[column].type;

	if (cell->label)
		return xp_grid_text(grid, cell->label);
	if (type == XP_COLUMN_TEXT)
		return cell->text ? xp_grid_text(grid, cell->text) : "[unknown]";

	if (type == XP_COLUMN_PERCENT)
		snprintf(text, CELL_SIZE, "%.2f%%", cell->real);
	else if (type == XP_COLUMN_POINTS)
		snprintf(text, CELL_SIZE, "%+.2f", cell->real);
	else if (type == XP_COLUMN_CPUS && isnan(cell->real))
		return "-";
	else if (type == XP_COLUMN_CPUS)
		snprintf(text, CELL_SIZE, "%.2f", cell->real);
	else if (cell->number == XP_UNKNOWN_NUMBER)
		return "[unknown]";
	else if (type == XP_COLUMN_FLAG)
		return cell->number ? "yes" : "no";
	else if (type == XP_COLUMN_DURATION)
		format_duration(text, cell->number);
	else
		snprintf(text, CELL_SIZE, "%" PRIu64, cell->number);
	return text;
}

static bool is_left_aligned(enum xp_column_type type)
{
	return type == XP_COLUMN_TEXT || type == XP_COLUMN_ID || type == XP_COLUMN_FLAG;
}

/* That column gets what the others leave of a line. */
static void fit_to_terminal(struct table *table)
{
	const struct xp_grid *grid = table->grid;
	size_t others = 0;

	for (unsigned int column = 0; column < grid->nr_columns; column++)
		if (grid->columns[column].title && !grid->columns[column].may_shorten)
			others += table->widths[column] + GAP_WIDTH;
	table->short_width = MAX(table->style.columns - MIN(table->style.columns, others), MIN_SHORT_WIDTH);
	for (unsigned int column = 0; column < grid->nr_columns; column++)
		if (grid->columns[column].may_shorten)
			table->widths[column] = MIN(table->widths[column], table->short_width);
}

static void measure(struct table *table, size_t nr_rows)
{
	const struct xp_grid *grid = table->grid;
	const size_t max_width = table->style.max_width ? table->style.max_width : USUAL_MAX_WIDTH;
	char text[CELL_SIZE];

	for (unsigned int column = 0; column < grid->nr_columns; column++) {
		const struct xp_grid_column *of = &grid->columns[column];

		if (!of->title)
			continue;

		size_t width = MAX(strlen(of->title), of->min_width);

		for (size_t row = 0; row < nr_rows && width < max_width; row++) {
			const size_t needed = xp_text_width(cell_text(grid, row, column, text));

			width = MAX(width, MIN(needed, max_width));
		}
		table->widths[column] = width;
		table->last_column = column;
	}

	if (table->style.columns)
		fit_to_terminal(table);
	/* No line ends in spaces. */
	if (is_left_aligned(grid->columns[table->last_column].type))
		table->widths[table->last_column] = 0;
}

static void write_aligned(const struct table *table, unsigned int column, const char *text)
{
	if (is_left_aligned(table->grid->columns[column].type))
		xp_write_padded(table->out, text, table->widths[column]);
	else
		fprintf(table->out, "%*s", (int)table->widths[column], text);
}

static void write_titles(const struct table *table)
{
	const char *gap = "";

	if (table->style.colour)
		fputs(XP_BOLD, table->out);
	for (unsigned int column = 0; column <= table->last_column; column++) {
		const char *title = table->grid->columns[column].title;

		if (!title)
			continue;
		fputs(gap, table->out);
		write_aligned(table, column, title);
		gap = "  ";
	}
	if (table->style.colour)
		fputs(XP_PLAIN, table->out);
	fputc('\n', table->out);
}

const char *xp_colour_of_share(double percent)
{
	if (percent >= RED_PERCENT)
		return RED;
	return percent >= GREEN_PERCENT ? GREEN : NULL;
}

/* NULL for none. */
static const char *colour_of(const struct table *table, size_t row, unsigned int column)
{
	if (!table->style.colour || table->grid->columns[column].type != XP_COLUMN_PERCENT)
		return NULL;
	return xp_colour_of_share(xp_grid_cell(table->grid, row, column)->real);
}

static void write_row(struct table *table, size_t row)
{
	const char *gap = "";
	char text[CELL_SIZE];

	for (unsigned int column = 0; column <= table->last_column; column++) {
		if (!table->grid->columns[column].title)
			continue;

		const char *shown = cell_text(table->grid, row, column, text);
		const char *colour = colour_of(table, row, column);

		if (!*shown)
			break;
		if (table->short_width && table->grid->columns[column].may_shorten)
			shown = xp_shorten(shown, table->short_width, &table->shortened);
		fputs(gap, table->out);
		if (colour)
			fputs(colour, table->out);
		write_aligned(table, column, shown);
		if (colour)
			fputs(XP_PLAIN, table->out);
		gap = "  ";
	}
	fputc('\n', table->out);
}

void xp_grid_write_table(const struct xp_grid *grid, struct xp_table_style style, FILE *out)
{
	const size_t nr_rows = xp_grid_rows(grid);
	const size_t nr_shown = style.max_rows ? MIN(nr_rows, style.max_rows) : nr_rows;
	struct table table = {.grid = grid, .style = style, .out = out};

	if (xp_out_of_memory())
		return;
	measure(&table, nr_shown);
	write_titles(&table);
	for (size_t row = 0; row < nr_shown; row++)
		write_row(&table, row);
	if (nr_shown < nr_rows)
		fprintf(out, "and %zu more rows\n", nr_rows - nr_shown);
	xp_buffer_free(&table.shortened);
}

void xp_grid_write_section(const struct xp_grid *grid, const char *title, size_t max_rows, FILE *out)
{
	if (!xp_grid_rows(grid))
		return;
	fprintf(out, "\n%s\n", title);
	xp_grid_write_table(grid, (struct xp_table_style){.max_rows = max_rows}, out);
}
