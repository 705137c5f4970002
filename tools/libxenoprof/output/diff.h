/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A diff as a table, as JSON, as CSV or as a page. */
#ifndef XP_OUTPUT_DIFF_H
#define XP_OUTPUT_DIFF_H

#include "analysis/diff.h"
#include "output/filter_texts.h"
#include "output/json.h"
#include "output/layout.h"

void xp_diff_write_table(const struct xp_diff *diff, const struct xp_note_list *notes, const struct xp_layout *layout,
			 FILE *out);
void xp_diff_write_json(const struct xp_diff *diff, const struct xp_note_list *notes, FILE *out);
void xp_diff_write_csv(const struct xp_diff *diff, FILE *out);
/* The array "settings". */
void xp_json_add_setting_changes(json_object *parent, const struct xp_diff *diff);
/* html/diff.c. The profiles must have stacks. */
void xp_diff_write_html(const struct xp_diff *diff, const struct xp_filter_texts *filters,
			const struct xp_note_list *notes, FILE *out);

#endif
