/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The exits, hypercalls and run states of a trace: as tables, as JSON, or the exits alone as CSV. */
#ifndef XP_OUTPUT_EXITS_H
#define XP_OUTPUT_EXITS_H

#include "analysis/exits/analysis.h"
#include "output/json.h"

/* notes is from xp_word_notices(). max_rows is of each table, and 0 for all. */
void xp_exits_write_tables(const struct xp_exit_analysis *analysis, const struct xp_strings *notes, size_t max_rows,
			   FILE *out);
void xp_exits_write_csv(const struct xp_exit_analysis *analysis, FILE *out);
/* A new object. */
json_object *xp_exits_json(const struct xp_exit_analysis *analysis, const struct xp_strings *notes);

#endif
