// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills a grid. After a failed allocation its cells are out of step, so the writers then write no rows. */
#include <inttypes.h>
#include <math.h>

#include "output/grid.h"

struct xp_grid_column *xp_grid_add_column(struct xp_grid *grid, const char *key, const char *title,
					  enum xp_column_type type)
{
	struct xp_grid_column *column = &grid->columns[grid->nr_columns++];

	*column = (struct xp_grid_column){.key = key, .title = title, .type = type};
	return column;
}

static void add_cell(struct xp_grid *grid, struct xp_grid_cell cell)
{
	struct xp_grid_cell *slot = xp_push(&grid->cells);

	if (slot)
		*slot = cell;
}

/* Returns the place of the next text. The first byte is left unused, so that none is at 0. */
static size_t begin_text(struct xp_grid *grid)
{
	if (!grid->texts.size)
		xp_put_string(&grid->texts, "");
	return grid->texts.size;
}

static size_t keep_text(struct xp_grid *grid, const char *text)
{
	const size_t place = begin_text(grid);

	xp_put_string(&grid->texts, text);
	return grid->texts.failed ? 0 : place;
}

void xp_grid_add_number(struct xp_grid *grid, uint64_t number)
{
	add_cell(grid, (struct xp_grid_cell){.number = number});
}

void xp_grid_add_real(struct xp_grid *grid, double real)
{
	add_cell(grid, (struct xp_grid_cell){.real = real});
}

void xp_grid_add_text(struct xp_grid *grid, const char *text)
{
	add_cell(grid, (struct xp_grid_cell){.text = *text ? keep_text(grid, text) : 0});
}

void xp_grid_begin_label(struct xp_grid *grid)
{
	const size_t place = begin_text(grid);

	if (grid->cells.count)
		grid->cells.items[grid->cells.count - 1].label = place;
}

void xp_grid_end_label(struct xp_grid *grid)
{
	xp_put(&grid->texts, "", 1);
}

void xp_grid_set_label(struct xp_grid *grid, const char *label)
{
	xp_grid_begin_label(grid);
	xp_put_string(&grid->texts, label);
}

void xp_grid_repeat_cell(struct xp_grid *grid)
{
	if (grid->cells.count >= grid->nr_columns)
		add_cell(grid, grid->cells.items[grid->cells.count - grid->nr_columns]);
}

void xp_grid_add_domain(struct xp_grid *grid, uint32_t id, const char *name)
{
	xp_grid_add_number(grid, id);
	xp_grid_begin_label(grid);
	xp_put_domain(&grid->texts, id, name);
	xp_grid_end_label(grid);
}

void xp_grid_clear(struct xp_grid *grid)
{
	grid->cells.count = 0;
	grid->texts.size = 0;
}

void xp_grid_free(struct xp_grid *grid)
{
	free(grid->cells.items);
	xp_buffer_free(&grid->texts);
}

void xp_grids_free(struct xp_grid *grids, size_t count)
{
	for (size_t i = 0; i < count; i++)
		xp_grid_free(&grids[i]);
}

void xp_put_domain(struct xp_buffer *out, uint32_t id, const char *name)
{
	xp_put_number(out, id);
	if (!*name)
		return;
	xp_put_text(out, " ");
	xp_put_text(out, name);
}

const char *xp_format_real(char text[XP_REAL_SIZE], double real)
{
	enum { SCALE = 10000 };

	/* Too large to scale, and with no fraction left to show. */
	if (fabs(real) >= 1e15) {
		snprintf(text, XP_REAL_SIZE, "%.0f", real);
		return text;
	}

	const uint64_t scaled = (uint64_t)(fabs(real) * SCALE + 0.5);
	const char *sign = real < 0 && scaled ? "-" : "";

	snprintf(text, XP_REAL_SIZE, "%s%" PRIu64 ".%04u", sign, scaled / SCALE, (unsigned int)(scaled % SCALE));
	return text;
}
