// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the columns of a report, and puts each row of the profile in one. */
#include "oprofile/opreport/sheet.h"

static const struct xp_op_axis axes[] = {
	{.key = XP_KEY_EVENT, .name = "event", .xml_name = "event"},
	{.key = XP_KEY_DOMAIN, .separation = XP_SEPARATE_DOMAIN, .name = "domain", .xml_name = "domain"},
	{.key = XP_KEY_CPU, .separation = XP_SEPARATE_CPU, .name = "cpu", .xml_name = "cpu"},
	{.key = XP_KEY_TID, .separation = XP_SEPARATE_THREAD, .name = "tid", .xml_name = "task"},
	{.key = XP_KEY_PID, .separation = XP_SEPARATE_TGID, .name = "tgid", .xml_name = "task"},
};

static bool has_several_values(const struct xp_profile *profile, enum xp_key key)
{
	xp_each_row (row, &profile->rows)
		if (row->key.of[key] != xp_row_at(&profile->rows, 0).key.of[key])
			return true;
	return false;
}

static bool is_asked_for(const struct xp_op_sheet *sheet, const struct xp_op_axis *axis)
{
	if (!axis->separation)
		return true;
	/* A call graph has one column. */
	if (sheet->options->callgraph)
		return false;
	/* Columns for threads tell their processes apart already. */
	if (axis->key == XP_KEY_PID && sheet->axis->key == XP_KEY_TID)
		return false;
	return sheet->selection->separate & axis->separation;
}

/* The columns can tell only one thing apart: whichever of those that are asked for has several values. */
static bool choose_axis(struct xp_op_sheet *sheet, struct xp_error *error)
{
	bool is_chosen = false;

	sheet->axis = &axes[0];
	for (const struct xp_op_axis *axis = axes; axis < axes + XP_COUNT(axes); axis++) {
		if (!is_asked_for(sheet, axis))
			continue;
		if (!has_several_values(sheet->profile, axis->key)) {
			/* Even a single domain gets its title, if nothing else needs the columns. */
			if (!is_chosen && axis->key == XP_KEY_DOMAIN)
				sheet->axis = axis;
			continue;
		}
		if (is_chosen)
			return xp_fail(
				error, XP_ERROR_INVALID,
				"the samples differ by both %s and %s. Choose one value with %s:, or add --merge=%s.",
				sheet->axis->name, axis->name, sheet->axis->name, axis->name);
		if (sheet->options->callgraph)
			return xp_fail(error, XP_ERROR_INVALID,
				       "a call graph shows one event; choose it with event:NAME");
		sheet->axis = axis;
		is_chosen = true;
	}
	return true;
}

static int compare_columns(const void *left, const void *right)
{
	const struct xp_op_column *a = left;
	const struct xp_op_column *b = right;

	return XP_ORDER(a->value, b->value);
}

/* The index of the column that has the row's value, or XP_NONE. */
static uint32_t find_column(const struct xp_op_sheet *sheet, const struct xp_row *row)
{
	if (!sheet->columns.count)
		return XP_NONE;

	const struct xp_op_column wanted = {.value = row->key.of[sheet->axis->key]};
	const struct xp_op_column *found =
		bsearch(&wanted, sheet->columns.items, sheet->columns.count, sizeof(wanted), compare_columns);

	return found ? (uint32_t)(found - sheet->columns.items) : XP_NONE;
}

static bool add_columns(struct xp_op_sheet *sheet)
{
	xp_each_row (row, &sheet->profile->rows) {
		if (find_column(sheet, row) != XP_NONE)
			continue;

		struct xp_op_column *column = xp_push(&sheet->columns);

		if (!column)
			return false;
		column->value = row->key.of[sheet->axis->key];
		xp_sort(&sheet->columns, compare_columns);
	}
	return true;
}

/* The new cell has the names of the selection's own profile. NULL if out of memory. */
static struct xp_op_cell *add_cell(struct xp_op_sheet *sheet, const struct xp_op_selection *selection,
				   const struct xp_row *row, uint32_t column)
{
	const uint32_t *of = row->key.of;
	struct xp_op_cell *cell = xp_push(&sheet->cells);

	if (!cell)
		return NULL;
	*cell = (struct xp_op_cell){
		.function = {.app = xp_op_app(selection, row), .image = of[XP_KEY_IMAGE], .symbol = of[XP_KEY_SYMBOL]},
		.source_line = of[XP_KEY_LINE],
		.stack = of[XP_KEY_STACK],
		.code = of[XP_KEY_CODE],
		.column = column,
		.samples = row->samples,
		.is_arc = xp_op_is_arc(selection, row),
	};

	/* A differential matches functions by their names alone, since they may have moved. */
	if (of[XP_KEY_PLACE] && !sheet->is_differential) {
		const struct xp_place *place = xp_profile_place(&selection->profile, of[XP_KEY_PLACE]);

		cell->function.address = place->function;
		cell->function.source_line = place->function_line;
		cell->address = place->address;
	}
	return cell;
}

bool xp_op_sheet_fill(struct xp_op_sheet *sheet, const struct xp_op_selection *selection, bool is_differential,
		      struct xp_error *error)
{
	sheet->selection = selection;
	sheet->profile = &selection->profile;
	sheet->is_differential = is_differential;
	if (!choose_axis(sheet, error))
		return false;
	if (!add_columns(sheet))
		return xp_no_memory(error);

	xp_each_row (row, &sheet->profile->rows) {
		const uint32_t column = find_column(sheet, row);
		const struct xp_op_cell *cell = add_cell(sheet, selection, row, column);

		if (!cell)
			return xp_no_memory(error);
		if (!cell->is_arc && xp_op_includes_symbol(selection, cell->function.symbol))
			sheet->columns.items[column].total += cell->samples;
	}
	return true;
}

const struct xp_profile_event *xp_op_column_event(const struct xp_op_sheet *sheet, const struct xp_op_column *column)
{
	if (sheet->axis->key == XP_KEY_EVENT)
		return &sheet->profile->events.items[column->value];
	return &sheet->profile->events.items[xp_event_at(sheet->profile, 0)];
}

/* The column for a row of another profile, or XP_NONE. Events go by name, since each profile numbers its own. */
static uint32_t match_column(const struct xp_op_sheet *sheet, const struct xp_profile *other, const struct xp_row *row)
{
	const enum xp_key key = sheet->axis->key;

	for (uint32_t i = 0; i < sheet->columns.count; i++) {
		const struct xp_op_column *column = &sheet->columns.items[i];

		if (strcmp(xp_op_column_event(sheet, column)->event.name, xp_row_event(other, row)->event.name) != 0)
			continue;
		if (key == XP_KEY_EVENT || column->value == row->key.of[key])
			return i;
	}
	return XP_NONE;
}

static bool fail_unmatched(struct xp_error *error)
{
	return xp_fail(error, XP_ERROR_INVALID,
		       "the two profiles do not have the same events, CPUs or tasks; narrow them with specifications, "
		       "or add --merge");
}

bool xp_op_sheet_add_before(struct xp_op_sheet *sheet, const struct xp_op_selection *before, struct xp_strings *strings,
			    struct xp_error *error)
{
	const struct xp_profile *profile = &before->profile;

	xp_each_row (row, &profile->rows) {
		const uint32_t column = match_column(sheet, profile, row);

		if (column == XP_NONE)
			return fail_unmatched(error);

		struct xp_op_cell *cell = add_cell(sheet, before, row, xp_op_column_before(sheet, column));

		if (!cell)
			return xp_no_memory(error);
		cell->function.app = xp_strings_add(strings, xp_profile_string(profile, cell->function.app));
		cell->function.image = xp_strings_add(strings, xp_profile_string(profile, cell->function.image));
		cell->function.symbol = xp_strings_add(strings, xp_profile_string(profile, cell->function.symbol));
		sheet->columns.items[column].total_before += cell->samples;
	}
	xp_each (column, &sheet->columns)
		if (!column->total_before)
			return fail_unmatched(error);
	return true;
}

const char *xp_op_path_text(const struct xp_op_sheet *sheet, uint32_t path)
{
	const char *text = xp_profile_string(sheet->profile, path);

	return sheet->options->long_filenames ? text : xp_basename(text);
}

const char *xp_op_symbol_text(const struct xp_op_sheet *sheet, const struct xp_op_key *key)
{
	if (key->symbol)
		return xp_profile_string(sheet->profile, key->symbol);
	/* OProfile 0.9.9 names code that has no symbol by the path of its image. */
	if (sheet->profile->is_legacy)
		return xp_profile_string(sheet->profile, key->image);
	return "(no symbols)";
}

void xp_op_sheet_free(struct xp_op_sheet *sheet)
{
	free(sheet->columns.items);
	free(sheet->cells.items);
}
