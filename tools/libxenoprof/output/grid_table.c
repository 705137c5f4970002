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

/* Where a cell's text lies in the output, with its gap and its padding. */
struct extent {
	size_t start, size;
};

/* Rows that are being written. */
struct table {
	const struct xp_grid *grid;
	const struct xp_table_layout *layout;
	struct extent above[XP_MAX_COLUMNS]; /* of the row before; a size of 0 if that has no such text */
	struct xp_buffer shortened;
	struct xp_buffer *out;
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

/* Sorted rows have long runs of these, which need not be made into text again. */
static bool is_as_above(const struct xp_grid *grid, size_t row, unsigned int column)
{
	const struct xp_grid_cell *cell = xp_grid_cell(grid, row, column);
	const struct xp_grid_cell *above = row ? xp_grid_cell(grid, row - 1, column) : NULL;

	return above && above->number == cell->number && above->label == cell->label;
}

void xp_grid_measure(const struct xp_grid *grid, size_t nr_rows, struct xp_table_layout *layout)
{
	const size_t max_width = layout->style.max_width ? layout->style.max_width : USUAL_MAX_WIDTH;
	char text[CELL_SIZE];

	if (xp_out_of_memory())
		return;
	for (unsigned int column = 0; column < grid->nr_columns; column++) {
		const struct xp_grid_column *of = &grid->columns[column];

		if (!of->title)
			continue;

		size_t width = MAX(layout->widths[column], MAX(strlen(of->title), of->min_width));

		for (size_t row = 0; row < nr_rows && width < max_width; row++) {
			if (is_as_above(grid, row, column))
				continue;

			const size_t needed = xp_text_width(cell_text(grid, row, column, text));

			width = MAX(width, MIN(needed, max_width));
		}
		layout->widths[column] = width;
		layout->last_column = column;
	}
}

/* That column gets what the others leave of a line. */
static void fit_to_terminal(const struct xp_grid *grid, struct xp_table_layout *layout)
{
	size_t others = 0;

	for (unsigned int column = 0; column < grid->nr_columns; column++)
		if (grid->columns[column].title && !grid->columns[column].may_shorten)
			others += layout->widths[column] + GAP_WIDTH;
	layout->short_width = MAX(layout->style.columns - MIN(layout->style.columns, others), MIN_SHORT_WIDTH);
	for (unsigned int column = 0; column < grid->nr_columns; column++)
		if (grid->columns[column].may_shorten)
			layout->widths[column] = MIN(layout->widths[column], layout->short_width);
}

void xp_grid_fit(const struct xp_grid *grid, struct xp_table_layout *layout)
{
	if (layout->style.columns)
		fit_to_terminal(grid, layout);
	/* No line ends in spaces. */
	if (is_left_aligned(grid->columns[layout->last_column].type))
		layout->widths[layout->last_column] = 0;
}

static void put_aligned(const struct table *table, unsigned int column, const char *text)
{
	const size_t width = table->layout->widths[column];
	const size_t needed = width ? xp_text_width(text) : 0;
	const size_t padding = width - MIN(width, needed);
	const bool pads_left = !is_left_aligned(table->grid->columns[column].type);

	if (padding && pads_left)
		xp_put_spaces(table->out, padding);
	xp_put_text(table->out, text);
	if (padding && !pads_left)
		xp_put_spaces(table->out, padding);
}

static void write_text(struct xp_buffer *text, FILE *out)
{
	if (!xp_out_of_memory())
		fputs(xp_buffer_text(text), out);
	xp_buffer_free(text);
}

void xp_grid_write_titles(const struct xp_grid *grid, const struct xp_table_layout *layout, FILE *out)
{
	struct xp_buffer line = {0};
	const struct table table = {.grid = grid, .layout = layout, .out = &line};
	size_t gap = 0;

	if (layout->style.colour)
		xp_put_text(&line, XP_BOLD);
	for (unsigned int column = 0; column <= layout->last_column; column++) {
		if (!grid->columns[column].title)
			continue;
		xp_put_spaces(&line, gap);
		put_aligned(&table, column, grid->columns[column].title);
		gap = GAP_WIDTH;
	}
	if (layout->style.colour)
		xp_put_text(&line, XP_PLAIN);
	xp_put_text(&line, "\n");
	write_text(&line, out);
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
	if (!table->layout->style.colour || table->grid->columns[column].type != XP_COLUMN_PERCENT)
		return NULL;
	return xp_colour_of_share(xp_grid_cell(table->grid, row, column)->real);
}

/* False if the line ends before it. */
static bool put_cell(struct table *table, size_t row, unsigned int column, size_t gap)
{
	char text[CELL_SIZE];
	const char *shown = cell_text(table->grid, row, column, text);
	const char *colour = colour_of(table, row, column);

	if (!*shown)
		return false;
	if (table->layout->short_width && table->grid->columns[column].may_shorten)
		shown = xp_shorten(shown, table->layout->short_width, &table->shortened);
	xp_put_spaces(table->out, gap);
	if (colour)
		xp_put_text(table->out, colour);
	put_aligned(table, column, shown);
	if (colour)
		xp_put_text(table->out, XP_PLAIN);
	return true;
}

static void put_again(struct xp_buffer *out, struct extent extent)
{
	if (xp_buffer_reserve(out, extent.size))
		xp_put(out, out->data + extent.start, extent.size);
}

static void put_row(struct table *table, size_t row)
{
	struct xp_buffer *out = table->out;
	bool goes_on = true;
	size_t gap = 0;

	for (unsigned int column = 0; column <= table->layout->last_column; column++) {
		const size_t start = out->size;

		if (!table->grid->columns[column].title)
			continue;
		if (goes_on && table->above[column].size && is_as_above(table->grid, row, column))
			put_again(out, table->above[column]);
		else if (goes_on)
			goes_on = put_cell(table, row, column, gap);
		table->above[column] = (struct extent){.start = start, .size = out->size - start};
		gap = GAP_WIDTH;
	}
	xp_put(out, "\n", 1);
}

void xp_grid_put_rows(const struct xp_grid *grid, size_t nr_rows, const struct xp_table_layout *layout,
		      struct xp_buffer *out)
{
	struct table table = {.grid = grid, .layout = layout, .out = out};

	if (xp_out_of_memory())
		return;
	for (size_t row = 0; row < nr_rows; row++)
		put_row(&table, row);
	xp_buffer_free(&table.shortened);
}

void xp_grid_write_table(const struct xp_grid *grid, struct xp_table_style style, FILE *out)
{
	const size_t nr_rows = xp_grid_rows(grid);
	const size_t nr_shown = style.max_rows ? MIN(nr_rows, style.max_rows) : nr_rows;
	struct xp_table_layout layout = {.style = style};
	struct xp_buffer rows = {0};

	if (xp_out_of_memory())
		return;
	xp_grid_measure(grid, nr_shown, &layout);
	xp_grid_fit(grid, &layout);
	xp_grid_write_titles(grid, &layout, out);
	xp_grid_put_rows(grid, nr_shown, &layout, &rows);
	write_text(&rows, out);
	if (nr_shown < nr_rows)
		fprintf(out, "and %zu more row%s\n", nr_rows - nr_shown, xp_plural(nr_rows - nr_shown));
}

void xp_grid_write_section(const struct xp_grid *grid, const char *title, size_t max_rows, FILE *out)
{
	if (!xp_grid_rows(grid))
		return;
	fprintf(out, "\n%s\n", title);
	xp_grid_write_table(grid, (struct xp_table_style){.max_rows = max_rows}, out);
}
