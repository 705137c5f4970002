// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the functions that have the most samples of their own. */
#include "analysis/hot_code.h"

/* A function's name, and its samples. */
struct heat {
	uint32_t symbol;
	uint64_t samples;
};

static int compare_heats(const void *left, const void *right)
{
	const struct heat *a = left;
	const struct heat *b = right;

	return a->samples != b->samples ? XP_ORDER(b->samples, a->samples) : XP_ORDER(a->symbol, b->symbol);
}

static void choose_functions(struct xp_name_filter *wanted, const struct xp_profile *profile, size_t first,
			     size_t count)
{
	XP_VECTOR(struct heat) heats = {0};

	if (!xp_resize(&heats, xp_strings_count(&profile->strings)))
		return;
	xp_each_row_in (row, &profile->rows, first, count) {
		const uint32_t symbol = row->key.of[XP_KEY_SYMBOL];

		heats.items[symbol].symbol = symbol;
		heats.items[symbol].samples += symbol ? row->samples : 0;
	}
	xp_sort(&heats, compare_heats);
	for (size_t i = 0; i < MIN(heats.count, XP_HOT_FUNCTIONS) && heats.items[i].samples; i++)
		xp_name_filter_add_function(wanted, xp_profile_string(profile, heats.items[i].symbol));
	free(heats.items);
}

bool xp_hot_code_prepare(struct xp_hot_code *code, const struct xp_profile *whole, const struct xp_query *query)
{
	for (size_t first = 0; first < whole->rows.count;) {
		const size_t count = xp_profile_event_rows(whole, first);

		choose_functions(&code->annotation.wanted, whole, first, count);
		first += count;
	}
	code->query = (struct xp_query){
		.inputs = query->inputs,
		.keys = XP_KEY_BIT(XP_KEY_DOMAIN),
		.domains = query->domains,
		.time = query->time,
		.filter = &code->filter,
		.images = query->images,
		.notifier = query->notifier,
	};
	xp_annotation_attach(&code->annotation, &code->profile, &code->query);
	/* Other functions need no rows of their own. */
	code->query.keys &= ~XP_KEY_BIT(XP_KEY_SYMBOL);
	code->slices.skips_cpus = true;
	xp_slices_attach(&code->slices, &code->query.hooks);
	code->query.hooks.state = NULL;
	return !xp_name_filter_is_all(&code->annotation.wanted);
}

void xp_hot_code_free(struct xp_hot_code *code)
{
	xp_annotation_free(&code->annotation);
	xp_profile_free(&code->profile);
	xp_slices_free(&code->slices);
	xp_filter_free(&code->filter);
}
