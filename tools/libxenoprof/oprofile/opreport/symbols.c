// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport -l and -d: the list of functions, and of the addresses in each. */
#include "oprofile/opreport/opreport.h"

/* In the key of a detail, the symbol is its function's line. */
static int compare_details(const void *left, const void *right, void *details)
{
	const struct xp_line_key *a = xp_line_key(details, *(const uint32_t *)left),
				 *b = xp_line_key(details, *(const uint32_t *)right);

	return a->symbol != b->symbol ? XP_ORDER(a->symbol, b->symbol) : XP_ORDER(a->address, b->address);
}

/* The value of each function's key is where its details begin in their order. */
static void order_details(struct xp_lines *functions, struct xp_lines *details, struct xp_layout *layout)
{
	if (details->order.count)
		qsort_r(details->order.items, details->order.count, sizeof(uint32_t), compare_details, details);
	for (size_t i = details->order.count; i--;) {
		const struct xp_line_key *key = xp_line_key(details, details->order.items[i]);

		functions->keys.entries.items[key->symbol].value = i;
		layout->digits = key->address > UINT32_MAX ? 16 : layout->digits;
	}
}

static void write_details(const struct xp_layout *layout, const struct xp_lines *functions,
			  const struct xp_lines *details, uint32_t function, uint64_t *running)
{
	const struct xp_sheet *sheet = layout->sheet;

	memset(running, 0, sheet->columns.count * sizeof(*running));
	for (size_t i = functions->keys.entries.items[function].value; i < details->order.count; i++) {
		struct xp_line_key key = *xp_line_key(details, details->order.items[i]);
		const uint64_t in_bundle =
			sheet->profile->arch->bundle_size ? key.address % sheet->profile->arch->bundle_size : 0;

		if (key.symbol != function)
			break;
		key.address -= in_bundle;
		fputs("  ", sheet->out);
		xp_write_op_line(layout, &key,
				 (struct xp_figures){xp_line_counts(details, details->order.items[i]),
						     xp_line_counts(functions, function), running},
				 NULL);
		fprintf(sheet->out, sheet->profile->arch->bundle_size ? "  slot %u\n" : "\n",
			(unsigned int)(in_bundle / MAX(sheet->profile->arch->slot_step, 1)));
	}
}

bool xp_write_op_symbols(const struct xp_sheet *sheet)
{
	struct xp_lines functions = {.sheet = sheet}, details = {.sheet = sheet};
	uint64_t *running = calloc(2 * sheet->columns.count + 1, sizeof(*running));
	bool ok = running;

	xp_each (cell, &sheet->cells) {
		struct xp_line_key place = cell->place;

		place.symbol = xp_lines_add(&functions, cell->function, cell->column, cell->samples);
		ok = ok && place.symbol != XP_NONE &&
		     (!sheet->options->details ||
		      xp_lines_add(&details, place, cell->column, cell->samples) != XP_NONE);
	}
	if (ok) {
		xp_lines_arrange(&functions);

		struct xp_layout layout = xp_op_layout(&functions);

		order_details(&functions, &details, &layout);
		xp_write_op_titles(&layout);
		xp_each (line, &functions.order) {
			xp_write_op_line(&layout, xp_line_key(&functions, *line),
					 (struct xp_figures){xp_line_counts(&functions, *line), NULL, running}, "");
			write_details(&layout, &functions, &details, *line, running + sheet->columns.count);
		}
	}
	xp_lines_free(&functions);
	xp_lines_free(&details);
	free(running);
	return ok;
}
