/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The run states and waits of a trace: as tables, as JSON or as CSV. */
#ifndef XP_OUTPUT_WAITS_H
#define XP_OUTPUT_WAITS_H

#include "analysis/waits/analysis.h"
#include "output/layout.h"

void xp_waits_write_tables(const struct xp_wait_analysis *analysis, const struct xp_note_list *notes,
			   const struct xp_layout *layout, FILE *out);
void xp_waits_write_json(const struct xp_wait_analysis *analysis, const struct xp_note_list *notes, FILE *out);
void xp_waits_write_csv(const struct xp_wait_analysis *analysis, FILE *out);

#endif
