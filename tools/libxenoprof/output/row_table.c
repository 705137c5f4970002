// SPDX-License-Identifier: GPL-2.0-or-later
/* There may be millions of rows, so no grid has them all. One has those that might be the widest, to be measured. */
#include "output/blocks.h"
#include "output/labels.h"
#include "output/row_table.h"
#include "output/shares.h"

enum { MAX_KEY_WIDTH = 40, ROWS_TO_MEASURE = 1024, ROWS_AT_ONCE = 64 };

const char xp_late_legend[] = "Late ticks were held off, as by code with interrupts off: their time was spent just "
			      "before the instruction that they hit.\n";

/* A table that is being written. */
struct row_table {
	const struct xp_report_view *view;
	bool has_late;
	struct xp_table_layout layout;
};

static void add_columns(struct xp_grid *grid, const struct row_table *table)
{
	const struct xp_key_list *keys = &table->view->keys;

	xp_grid_add_share_columns(grid, table->view, table->has_late, true);

	struct xp_grid_column *key_columns = &grid->columns[grid->nr_columns];

	xp_grid_add_key_columns(grid, keys);
	/* This table has released titles of its own for these two, and scripts read them. */
	for (unsigned int i = 0; i < keys->count; i++) {
		if (keys->items[i] == XP_KEY_VCPU)
			key_columns[i].title = "Vcpu";
		if (keys->items[i] == XP_KEY_CPU)
			key_columns[i].title = "Cpu";
	}
}

static void add_row(struct xp_grid *grid, const struct row_table *table, const struct xp_row *row,
		    const struct xp_row *above)
{
	xp_grid_add_shares(grid, table->view, row, table->has_late);
	xp_grid_add_key_labels(grid, table->view->profile, row, above, &table->view->keys);
}

/* Returns whether it was not marked yet. */
static bool mark(bool *marks, uint32_t number)
{
	const bool was_marked = marks[number];

	marks[number] = true;
	return !was_marked;
}

/* Only a row with a new part, or with more samples, can need more room. The title "Late" is as wide as its values. */
static void measure(struct row_table *table, struct xp_grid *grid, size_t first, size_t count)
{
	const struct xp_rows *rows = &table->view->profile->rows;
	bool *contexts = xp_alloc_array(rows->contexts.entries.count, sizeof(*contexts));
	bool *codes = xp_alloc_array(rows->codes.entries.count, sizeof(*codes));
	uint64_t most = 0;

	for (size_t i = first; contexts && codes && i < first + count; i++) {
		/* Where all are shown, the order in which they lie is quicker. */
		const uint32_t id = count == rows->by_id.count ? (uint32_t)i : rows->ids[i];
		const struct xp_packed_row *packed = &rows->by_id.items[id];
		const bool has_new_context = mark(contexts, packed->parts.context);

		if (!mark(codes, packed->parts.code) && !has_new_context && packed->samples <= most)
			continue;

		const struct xp_row row = xp_row_by_id(rows, id);

		most = MAX(most, row.samples);
		add_row(grid, table, &row, NULL);
		if (xp_grid_rows(grid) < ROWS_TO_MEASURE)
			continue;
		xp_grid_measure(grid, xp_grid_rows(grid), &table->layout);
		xp_grid_clear(grid);
	}
	xp_grid_measure(grid, xp_grid_rows(grid), &table->layout);
	xp_grid_fit(grid, &table->layout);
	free(contexts);
	free(codes);
}

static void put_block(const void *context, size_t first, size_t count, struct xp_buffer *out)
{
	const struct row_table *table = context;
	struct xp_grid grid = {0};
	struct xp_row rows[ROWS_AT_ONCE];

	add_columns(&grid, table);
	for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
		const size_t nr_rows = MIN(count - done, ROWS_AT_ONCE);

		xp_get_rows(table->view->profile, first + done, nr_rows, rows);
		for (size_t i = 0; i < nr_rows; i++)
			add_row(&grid, table, &rows[i], i ? &rows[i - 1] : NULL);
	}
	xp_grid_put_rows(&grid, xp_grid_rows(&grid), &table->layout, out);
	xp_grid_free(&grid);
}

void xp_write_row_table(const struct xp_report_view *view, size_t first, size_t count, size_t max_rows, FILE *out)
{
	const size_t nr_shown = max_rows ? MIN(count, max_rows) : count;
	struct row_table table = {
		.view = view,
		.has_late = xp_have_late_ticks(&view->profile->rows, first, nr_shown),
		.layout.style = {.max_width = MAX_KEY_WIDTH, .columns = view->layout.columns, .colour = view->colour},
	};
	struct xp_grid grid = {0};

	add_columns(&grid, &table);
	measure(&table, &grid, first, nr_shown);
	fputc('\n', out);
	xp_grid_write_titles(&grid, &table.layout, out);
	xp_grid_free(&grid);

	xp_write_blocks(put_block, &table, first, nr_shown, out);
	if (nr_shown < count)
		xp_write_other_rows(view, first + nr_shown, count - nr_shown, out);
	if (table.has_late)
		fputs(xp_late_legend, out);
}
