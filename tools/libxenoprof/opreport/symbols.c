// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport -l and -d: the list of functions, and of the addresses in each. */
#include <inttypes.h>

#include "opreport/opreport.h"

enum { BUNDLE_SIZE = 16, SLOT_STEP = 4 };

static void write_symbol_line(const struct xp_lines *lines, uint32_t line)
{
	const struct xp_sheet *sheet = lines->sheet;
	const struct xp_line_key *key = xp_line_key(lines, line);

	for (size_t i = 0; i < sheet->columns.count; i++)
		xp_write_op_figures(sheet, xp_line_counts(lines, line)[i], sheet->columns.items[i].total);
	if (sheet->has_dependents)
		xp_write_op_image(sheet, key->image);
	if (sheet->several_apps)
		xp_write_op_image(sheet, key->app);

	/* With no column for the image, a nameless row would say nothing at all. */
	if (!key->symbol && !sheet->has_dependents && !sheet->several_apps)
		fprintf(sheet->out, "%s ", xp_op_image(sheet, key->image));
	fprintf(sheet->out, "%s\n", xp_op_symbol(sheet, key->symbol));
}

static const struct xp_place *place_of(const struct xp_lines *details, uint32_t line)
{
	return xp_interned_key(&details->sheet->profile.places, xp_line_key(details, line)->place);
}

static uint32_t function_line(const struct xp_lines *functions, const struct xp_lines *details, uint32_t line)
{
	struct xp_line_key key = *xp_line_key(details, line);

	key.place = 0;
	return xp_intern_find(&functions->keys, &key, sizeof(key));
}

struct listing {
	struct xp_lines functions, details;
	int digits;
};

/* By the rank of their function, which is its key's value, and then by address. */
static int compare_details(const void *left, const void *right, void *context)
{
	const struct listing *listing = context;
	const struct xp_interned *functions = listing->functions.keys.entries.items;
	const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const int order = XP_ORDER(functions[function_line(&listing->functions, &listing->details, a)].value,
				   functions[function_line(&listing->functions, &listing->details, b)].value);

	return order ? order
		     : XP_ORDER(place_of(&listing->details, a)->address, place_of(&listing->details, b)->address);
}

static void write_detail(const struct listing *listing, uint32_t line, const uint64_t *totals)
{
	const struct xp_sheet *sheet = listing->details.sheet;
	const uint64_t address = place_of(&listing->details, line)->address;
	const uint64_t in_bundle = sheet->profile.is_ia64 ? address % BUNDLE_SIZE : 0;
	char text[16];

	fprintf(sheet->out, "  %0*" PRIx64, listing->digits, address - in_bundle);
	for (size_t i = 0; i < sheet->columns.count; i++) {
		const uint64_t samples = xp_line_counts(&listing->details, line)[i];

		fprintf(sheet->out, "%s%-*" PRIu64 " %s", i ? "  " : " ", XP_OP_SAMPLES_WIDTH - 1, samples,
			xp_op_percent(text, samples, totals[i]));
	}
	if (sheet->profile.is_ia64)
		fprintf(sheet->out, "  slot %u", (unsigned int)(in_bundle / SLOT_STEP));
	fputc('\n', sheet->out);
}

static void write_with_details(struct listing *listing)
{
	struct xp_lines *functions = &listing->functions, *details = &listing->details;
	uint32_t previous = XP_NONE;

	listing->digits = 8;
	xp_each (line, &details->order)
		listing->digits = place_of(details, *line)->address > UINT32_MAX ? 16 : listing->digits;
	xp_each (line, &functions->order)
		functions->keys.entries.items[*line].value = (uint64_t)(line - functions->order.items);
	qsort_r(details->order.items, details->order.count, sizeof(uint32_t), compare_details, listing);

	xp_each (line, &details->order) {
		const uint32_t function = function_line(functions, details, *line);

		if (!xp_line_passes(functions, function))
			continue;
		if (function != previous) {
			fprintf(functions->sheet->out, "%0*" PRIx64 " ", listing->digits,
				place_of(details, *line)->function);
			write_symbol_line(functions, function);
		}
		write_detail(listing, *line, xp_line_counts(functions, function));
		previous = function;
	}
}

bool xp_write_op_symbols(const struct xp_sheet *sheet)
{
	struct listing listing = {.functions.sheet = sheet, .details.sheet = sheet};
	bool ok = true;

	xp_each (cell, &sheet->cells)
		ok = ok &&
		     xp_lines_add(&listing.functions, cell,
				  (struct xp_line_key){cell->app, cell->image, cell->symbol, 0}) &&
		     (!sheet->options->details ||
		      xp_lines_add(&listing.details, cell,
				   (struct xp_line_key){cell->app, cell->image, cell->symbol, cell->place}));
	if (ok) {
		xp_lines_sort(&listing.functions);
		xp_write_op_titles(sheet, sheet->has_dependents, sheet->several_apps);
		if (listing.details.order.count)
			write_with_details(&listing);
		xp_each (line, &listing.functions.order)
			if (!sheet->options->details && xp_line_passes(&listing.functions, *line))
				write_symbol_line(&listing.functions, *line);
	}
	xp_lines_free(&listing.functions);
	xp_lines_free(&listing.details);
	return ok;
}
