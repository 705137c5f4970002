// SPDX-License-Identifier: GPL-2.0-or-later
/* Parses the argument of --sort. */
#include "oprofile/opreport/order.h"

static const char *const key_names[XP_NR_SORT_KEYS] = {
	[XP_SORT_SAMPLE] = "sample", [XP_SORT_IMAGE] = "image", [XP_SORT_APP] = "app-name",
	[XP_SORT_SYMBOL] = "symbol", [XP_SORT_DEBUG] = "debug", [XP_SORT_VMA] = "vma",
};

/* Append a key to the first *count, unless it is among them. */
static void append_once(struct xp_op_order *order, size_t *count, enum xp_op_sort_key key)
{
	for (size_t i = 0; i < *count; i++)
		if (order->keys[i] == key)
			return;
	order->keys[(*count)++] = key;
}

static bool parse_names(struct xp_op_order *order, const struct xp_list *names, struct xp_error *error)
{
	size_t count = 0;

	xp_each (name, &names->words) {
		const size_t key = xp_find_name(key_names, XP_NR_SORT_KEYS, *name);

		if (key == XP_NR_SORT_KEYS)
			return xp_fail(
				error, XP_ERROR_INVALID,
				"cannot sort by '%s'; choose from sample, image, app-name, symbol, debug and vma",
				*name);
		append_once(order, &count, (enum xp_op_sort_key)key);
	}
	for (enum xp_op_sort_key key = 0; key < XP_NR_SORT_KEYS; key++)
		append_once(order, &count, key);
	return true;
}

bool xp_op_order_parse(struct xp_op_order *order, const char *text, struct xp_error *error)
{
	struct xp_list names;
	const bool ok = xp_list_split(&names, text) ? parse_names(order, &names, error) : xp_no_memory(error);

	xp_list_free(&names);
	return ok;
}
