/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One function's callers or callees as a tree, for people. */
#ifndef XP_OUTPUT_CALL_TREE_H
#define XP_OUTPUT_CALL_TREE_H

#include "output/formats.h"

/* A line with its total and its own samples of that event. */
void xp_write_function_totals(const struct xp_report_view *view, uint32_t event, FILE *out);
/* The branches that have at least the view's least share. With max_lines, if need be only larger ones. */
void xp_write_call_tree(const struct xp_report_view *view, uint32_t event, size_t max_lines, FILE *out);

#endif
