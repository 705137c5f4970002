/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The figures that each row of a report begins with, in a table and on top's screen. */
#ifndef XP_OUTPUT_SHARES_H
#define XP_OUTPUT_SHARES_H

#include "output/formats.h"

/* Which there are depends on the view's graph. A table has room for wide numbers, so that its reports look alike. */
void xp_grid_add_share_columns(struct xp_grid *grid, const struct xp_report_view *view, bool has_late, bool is_table);
void xp_grid_add_shares(struct xp_grid *grid, const struct xp_report_view *view, const struct xp_row *row,
			bool has_late);
bool xp_have_late_ticks(const struct xp_rows *rows, size_t first, size_t count);
/* The line below such a table, for the rows that it leaves out. */
void xp_write_other_rows(const struct xp_report_view *view, size_t first, size_t count, FILE *out);

#endif
