/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The exits, hypercalls and run states of a trace: as tables, as JSON or as CSV. */
#ifndef XP_OUTPUT_EXITS_H
#define XP_OUTPUT_EXITS_H

#include "analysis/exits/analysis.h"
#include "output/json.h"
#include "output/layout.h"

void xp_exits_write_tables(const struct xp_exit_analysis *analysis, const struct xp_note_list *notes,
			   const struct xp_layout *layout, FILE *out);
void xp_exits_write_csv(const struct xp_exit_analysis *analysis, FILE *out);
/* A new object. */
json_object *xp_exits_json(const struct xp_exit_analysis *analysis, const struct xp_note_list *notes);

#endif
