/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of a report's rows. */
#ifndef XP_OUTPUT_ROW_TABLE_H
#define XP_OUTPUT_ROW_TABLE_H

#include "output/formats.h"

/* Of count rows of one event, from first on: at most max_rows, unless that is 0, and then a line for the others. */
void xp_write_row_table(const struct xp_report_view *view, size_t first, size_t count, size_t max_rows, FILE *out);
/* What follows a table that has late ticks. */
extern const char xp_late_legend[];

#endif
