// SPDX-License-Identifier: GPL-2.0-or-later
/* A row's share and samples, its total or its part of one function's, and its late ticks. */
#include <inttypes.h>

#include "output/shares.h"

enum { SHARE_WIDTH = 7, SAMPLES_WIDTH = 9 };

void xp_grid_add_share_columns(struct xp_grid *grid, const struct xp_report_view *view, bool has_late, bool is_table)
{
	const size_t share_width = is_table ? SHARE_WIDTH : 0;
	const bool has_totals = view->graph->kind == XP_GRAPH_TOTALS;

	if (view->graph->kind != XP_GRAPH_NONE)
		xp_grid_add_column(grid, NULL, has_totals ? "Total" : "Of it", XP_COLUMN_PERCENT)->min_width =
			share_width;
	xp_grid_add_column(grid, NULL, has_totals ? "Self" : "Share", XP_COLUMN_PERCENT)->min_width = share_width;
	xp_grid_add_column(grid, NULL, "Samples", XP_COLUMN_NUMBER)->min_width = is_table ? SAMPLES_WIDTH : 0;
	if (has_late)
		xp_grid_add_column(grid, NULL, "Late", XP_COLUMN_NUMBER);
}

static void add_late_share(struct xp_grid *grid, const struct xp_row *row)
{
	char label[XP_REAL_SIZE];

	xp_grid_add_number(grid, row->late);
	if (!row->late || row->late * 100 < row->samples) {
		xp_grid_set_label(grid, row->late ? "<1%" : "-");
		return;
	}
	snprintf(label, sizeof(label), "%.0f%%", xp_percent(row->late, row->samples));
	xp_grid_set_label(grid, label);
}

void xp_grid_add_shares(struct xp_grid *grid, const struct xp_report_view *view, const struct xp_row *row,
			bool has_late)
{
	const struct xp_call_graph *graph = view->graph;

	if (graph->kind == XP_GRAPH_TOTALS)
		xp_grid_add_real(grid, xp_percent(row->total, xp_row_event(view->profile, row)->busy));
	else if (xp_graph_has_tree(graph))
		xp_grid_add_real(grid, xp_percent(row->samples, graph->nodes.items[row->key.of[XP_KEY_EVENT]].samples));
	xp_grid_add_real(grid, xp_row_percent(view->profile, row));
	xp_grid_add_number(grid, row->samples);
	if (has_late)
		add_late_share(grid, row);
}

bool xp_have_late_ticks(const struct xp_rows *rows, size_t first, size_t count)
{
	for (size_t i = first; rows->late.count && i < first + count; i++)
		if (rows->ids[i] < rows->late.count && rows->late.items[rows->ids[i]])
			return true;
	return false;
}

void xp_write_other_rows(const struct xp_report_view *view, size_t first, size_t count, FILE *out)
{
	/* Totals overlap, so they have no sum. */
	const int indent = view->graph->kind == XP_GRAPH_NONE ? 0 : SHARE_WIDTH + 2;
	uint64_t samples = 0;

	for (size_t i = first; i < first + count; i++)
		samples += xp_packed_row_at(&view->profile->rows, i)->samples;
	fprintf(out, "%*.2f%%  %*" PRIu64 "  in %zu more row%s\n", indent + SHARE_WIDTH - 1,
		xp_percent(samples, view->profile->events.items[xp_event_at(view->profile, first)].busy), SAMPLES_WIDTH,
		samples, count, xp_plural(count));
}
