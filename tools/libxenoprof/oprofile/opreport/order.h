/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order of a report's lines, as --sort gives it. */
#ifndef XP_OPROFILE_OPREPORT_ORDER_H
#define XP_OPROFILE_OPREPORT_ORDER_H

#include "base/base.h"

/* What lines can be sorted by, in the order that holds where --sort does not say. */
enum xp_op_sort_key {
	XP_SORT_SAMPLE,
	XP_SORT_IMAGE,
	XP_SORT_APP,
	XP_SORT_SYMBOL,
	XP_SORT_DEBUG,
	XP_SORT_VMA,
	XP_NR_SORT_KEYS,
};

/* Every key, once. Each breaks the ties of those before it. */
struct xp_op_order {
	enum xp_op_sort_key keys[XP_NR_SORT_KEYS];
};

/* text is names between commas, or NULL. */
bool xp_op_order_parse(struct xp_op_order *order, const char *text, struct xp_error *error);

#endif
