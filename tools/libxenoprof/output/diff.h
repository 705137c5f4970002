/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A diff as a table, as JSON or as CSV. */
#ifndef XP_OUTPUT_DIFF_H
#define XP_OUTPUT_DIFF_H

#include "analysis/diff.h"

/* notes is from xp_word_notices(). max_rows is of a table, and 0 for all. */
void xp_diff_write_table(const struct xp_diff *diff, const struct xp_strings *notes, size_t max_rows, FILE *out);
void xp_diff_write_json(const struct xp_diff *diff, const struct xp_strings *notes, FILE *out);
void xp_diff_write_csv(const struct xp_diff *diff, FILE *out);

#endif
