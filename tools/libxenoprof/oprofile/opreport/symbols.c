// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport -l and -d: the list of functions, and of the sampled addresses in each. */
#include "oprofile/opreport/fields.h"
#include "oprofile/opreport/layouts.h"

/* The lines of the report. OProfile calls the addresses "details". */
struct listing {
	struct xp_op_lines functions; /* the value of each is where its details begin in their order */
	struct xp_op_lines details;   /* in each key, symbol is the number of the function's line */
	struct xp_op_fields fields;
	uint64_t *running, *running_details; /* by column, for -a */
};

static bool add_cell(struct listing *listing, const struct xp_op_cell *cell)
{
	const uint32_t function = xp_op_lines_add(&listing->functions, cell->function, cell->column, cell->samples);
	const struct xp_op_key detail = {
		.symbol = function, .source_line = cell->source_line, .address = cell->address};

	if (function == XP_NONE)
		return false;
	if (!listing->details.sheet->options->details)
		return true;
	return xp_op_lines_add(&listing->details, detail, cell->column, cell->samples) != XP_NONE;
}

static int compare_details(const void *left, const void *right, void *details)
{
	const struct xp_op_key *a = xp_op_line_key(details, *(const uint32_t *)left);
	const struct xp_op_key *b = xp_op_line_key(details, *(const uint32_t *)right);

	if (a->symbol != b->symbol)
		return XP_ORDER(a->symbol, b->symbol);
	return XP_ORDER(a->address, b->address);
}

/* Sort them by function and address, and note where those of each function begin. */
static void sort_details(struct listing *listing)
{
	struct xp_op_lines *details = &listing->details;

	if (!details->order.count)
		return;
	qsort_r(details->order.items, details->order.count, sizeof(*details->order.items), compare_details, details);

	/* Going backwards, the last position to be noted for a function is its first. */
	for (size_t i = details->order.count; i-- > 0;) {
		const struct xp_op_key *key = xp_op_line_key(details, details->order.items[i]);

		*xp_op_line_value(&listing->functions, key->symbol) = i;
		if (key->address > UINT32_MAX)
			listing->fields.has_wide_addresses = true;
	}
}

static void write_detail(const struct listing *listing, uint32_t function, uint32_t detail)
{
	const struct xp_op_sheet *sheet = listing->fields.sheet;
	const struct xp_arch *arch = sheet->profile->arch;
	const struct xp_op_figures figures = {
		.counts = xp_op_line_counts(&listing->details, detail),
		.totals = xp_op_line_counts(&listing->functions, function),
		.running = listing->running_details,
	};
	struct xp_op_key key = *xp_op_line_key(&listing->details, detail);
	/* Where instructions come in bundles, one is shown as its bundle's address and its slot. */
	const unsigned int in_bundle = arch->bundle_size ? (unsigned int)(key.address % arch->bundle_size) : 0;

	key.address -= in_bundle;
	fputs("  ", sheet->out);
	xp_op_write_detail(&listing->fields, &key, figures);
	if (arch->bundle_size)
		fprintf(sheet->out, "  slot %u", in_bundle / arch->slot_step);
	fputc('\n', sheet->out);
}

static void write_function(const struct listing *listing, uint32_t function)
{
	const struct xp_op_lines *details = &listing->details;
	const struct xp_op_figures figures = {
		.counts = xp_op_line_counts(&listing->functions, function),
		.running = listing->running,
	};

	xp_op_write_function(&listing->fields, xp_op_line_key(&listing->functions, function), figures, "");

	memset(listing->running_details, 0, details->sheet->columns.count * sizeof(*listing->running_details));
	for (size_t i = *xp_op_line_value(&listing->functions, function); i < details->order.count; i++) {
		if (xp_op_line_key(details, details->order.items[i])->symbol != function)
			break;
		write_detail(listing, function, details->order.items[i]);
	}
}

void xp_op_write_symbols(const struct xp_op_sheet *sheet)
{
	struct listing listing = {
		.functions.sheet = sheet,
		.details.sheet = sheet,
		.running = xp_alloc_array(sheet->columns.count, sizeof(uint64_t)),
		.running_details = xp_alloc_array(sheet->columns.count, sizeof(uint64_t)),
	};

	if (!listing.running || !listing.running_details)
		goto out;
	xp_each (cell, &sheet->cells)
		if (!add_cell(&listing, cell))
			goto out;

	xp_op_lines_sort(&listing.functions);
	listing.fields = xp_op_choose_fields(&listing.functions);
	sort_details(&listing);

	xp_op_write_titles(&listing.fields);
	xp_each (function, &listing.functions.order)
		write_function(&listing, *function);
out:
	xp_op_lines_free(&listing.functions);
	xp_op_lines_free(&listing.details);
	free(listing.running);
	free(listing.running_details);
}
