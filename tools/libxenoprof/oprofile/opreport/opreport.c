// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks opreport's options, and arranges the chosen rows in columns. */
#include "oprofile/opreport/opreport.h"
#include "output/formats.h"

/* The columns can tell one thing apart: whichever separated key has several values. */
static bool choose_axis(struct xp_sheet *sheet, struct xp_error *error)
{
	static const struct {
		enum xp_key key;
		unsigned int separation;
		const char *name;
	} axes[] = {{XP_KEY_EVENT, 0, "event"},
		    {XP_KEY_DOMAIN, XP_SEPARATE_DOMAIN, "domain"},
		    {XP_KEY_CPU, XP_SEPARATE_CPU, "cpu"},
		    {XP_KEY_TID, XP_SEPARATE_THREAD, "tid"},
		    {XP_KEY_PID, XP_SEPARATE_TGID, "tgid"}};
	const char *chosen = NULL;

	sheet->axis = XP_KEY_EVENT;
	for (size_t i = 0; i < XP_COUNT(axes); i++) {
		bool varies = false;

		xp_each (row, &sheet->profile->rows)
			varies |= row->key.of[axes[i].key] != sheet->profile->rows.items[0].key.of[axes[i].key];
		if (axes[i].separation &&
		    (!(sheet->selection.separate & axes[i].separation) || sheet->options->callgraph))
			continue;
		if (axes[i].key == XP_KEY_PID && sheet->axis == XP_KEY_TID)
			continue;
		if (varies && chosen)
			return xp_fail(
				error, XP_ERROR_TODO,
				"the samples differ by both %s and %s. Choose one value with %s:, or add --merge=%s.",
				chosen, axes[i].name, chosen, axes[i].name);
		if (varies && sheet->options->callgraph)
			return xp_fail(error, XP_ERROR_TODO, "a call graph shows one event; choose it with event:NAME");
		if (varies)
			chosen = axes[i].name;
		if (varies || (!chosen && axes[i].key == XP_KEY_DOMAIN))
			sheet->axis = axes[i].key;
	}
	return true;
}

static int compare_columns(const void *a, const void *b)
{
	return XP_ORDER(((const struct xp_column *)a)->value, ((const struct xp_column *)b)->value);
}

static struct xp_column *find_column(const struct xp_sheet *sheet, uint32_t value)
{
	const struct xp_column key = {.value = value};

	return sheet->columns.count
		       ? bsearch(&key, sheet->columns.items, sheet->columns.count, sizeof(key), compare_columns)
		       : NULL;
}

static uint32_t copy_string(struct xp_sheet *sheet, const struct xp_profile *from, uint64_t index)
{
	return from == sheet->profile
		       ? (uint32_t)index
		       : xp_strings_add(&sheet->profile->strings, xp_profile_string(from, (uint32_t)index));
}

/* A differential matches functions by their names alone. */
static bool add_cell(struct xp_sheet *sheet, const struct xp_selection *from, const struct xp_row *row, uint32_t column)
{
	const struct xp_profile *profile = &from->profile;
	const uint32_t *of = row->key.of;
	const struct xp_place place = of[XP_KEY_PLACE] && !sheet->is_differential
					      ? *xp_profile_place(profile, of[XP_KEY_PLACE])
					      : (struct xp_place){0};
	struct xp_cell *cell = xp_push(&sheet->cells);

	if (!cell)
		return false;
	*cell = (struct xp_cell){
		.function = {copy_string(sheet, profile, xp_op_app(from, row)),
			     copy_string(sheet, profile, of[XP_KEY_IMAGE]),
			     copy_string(sheet, profile, of[XP_KEY_SYMBOL]), (uint32_t)place.function_line,
			     place.function},
		.place = {.source_line = of[XP_KEY_LINE], .address = place.address},
		.stack = of[XP_KEY_STACK],
		.column = column,
		.samples = row->samples,
		.is_arc = xp_op_is_arc(from, row),
	};
	return true;
}

static bool fill_sheet(struct xp_sheet *sheet)
{
	xp_each (row, &sheet->profile->rows) {
		if (find_column(sheet, row->key.of[sheet->axis]))
			continue;

		struct xp_column *column = xp_push(&sheet->columns);

		if (!column)
			return false;
		column->value = row->key.of[sheet->axis];
		xp_sort(&sheet->columns, compare_columns);
	}
	xp_each (row, &sheet->profile->rows) {
		struct xp_column *column = find_column(sheet, row->key.of[sheet->axis]);

		if (!column || !add_cell(sheet, &sheet->selection, row, (uint32_t)(column - sheet->columns.items)))
			return false;
		column->total += xp_op_is_arc(&sheet->selection, row) ? 0 : row->samples;
	}
	return true;
}

static struct xp_column *matching_column(const struct xp_sheet *sheet, const struct xp_profile *other,
					 const struct xp_row *row)
{
	const struct xp_host_event *event = &other->events.items[row->key.of[XP_KEY_EVENT]].event;

	xp_each (column, &sheet->columns) {
		const struct xp_host_event *own =
			&sheet->profile->events
				 .items[sheet->axis == XP_KEY_EVENT
						? column->value
						: sheet->profile->rows.items[0].key.of[XP_KEY_EVENT]]
				 .event;

		if (!strcmp(own->name, event->name) &&
		    (sheet->axis == XP_KEY_EVENT || column->value == row->key.of[sheet->axis]))
			return column;
	}
	return NULL;
}

static bool add_first_profile(struct xp_sheet *sheet, const char *const *words, struct xp_error *error)
{
	struct xp_selection first = {0};
	bool ok = xp_op_select(sheet->options, words, &first, error), matches = true;

	for (size_t i = 0; ok && matches && i < first.profile.rows.count; i++) {
		const struct xp_row *row = &first.profile.rows.items[i];
		struct xp_column *column = matching_column(sheet, &first.profile, row);

		matches = column;
		if (column) {
			column->total_before += row->samples;
			ok = add_cell(sheet, &first, row,
				      (uint32_t)(sheet->columns.count + (size_t)(column - sheet->columns.items))) ||
			     xp_no_memory(error);
		}
	}
	xp_each (column, &sheet->columns)
		matches &= column->total_before != 0;
	xp_selection_free(&first);
	return ok && (matches || xp_fail(error, XP_ERROR_TODO,
					 "the two profiles do not have the same events, CPUs or tasks; narrow "
					 "them with specifications, or add --merge"));
}

struct words {
	XP_VECTOR(const char *) of[2]; /* the first profile's, and the second's; each ends with NULL */
	unsigned int groups;
};

/* COMMON { FIRST } { SECOND }, where {} is a group with nothing in it. */
static bool split_words(const char *const *specs, struct words *words, struct xp_error *error)
{
	bool inside = false, ok = true;

	for (; ok && specs && *specs; specs++) {
		const bool opens = !strcmp(*specs, "{"), closes = !strcmp(*specs, "}"), empty = !strcmp(*specs, "{}");

		if ((inside && (opens || empty)) || (!inside && closes) || ((opens || empty) && words->groups++ == 2))
			ok = false;
		else if (opens || closes || empty)
			inside = opens;
		for (unsigned int side = 0; ok && !opens && !closes && !empty && side < 2; side++) {
			if (inside && side != words->groups - 1)
				continue;
			if (!xp_push(&words->of[side]))
				return xp_no_memory(error);
			words->of[side].items[words->of[side].count - 1] = *specs;
		}
	}
	if (!ok || inside)
		return xp_fail(error, XP_ERROR_TODO,
			       "the braces do not pair up. A differential is: opreport -l COMMON { FIRST } { SECOND }");
	return (xp_push(&words->of[0]) && xp_push(&words->of[1])) || xp_no_memory(error);
}

/* The keys that are not named break ties, in their usual order. */
static bool parse_order(struct xp_sheet *sheet, struct xp_error *error)
{
	static const char *const names[] = {"sample", "image", "app-name", "symbol", "debug", "vma"};
	struct xp_list list;
	bool ok = xp_list_split(&list, sheet->options->sort) || xp_no_memory(error),
	     taken[XP_NR_SORT_KEYS + 1] = {false};
	size_t count = 0;

	for (size_t i = 0; ok && i < list.words.count + XP_NR_SORT_KEYS; i++) {
		const size_t key = i < list.words.count ? xp_find_name(names, XP_COUNT(names), list.words.items[i])
							: i - list.words.count;

		if (key == XP_NR_SORT_KEYS)
			ok = xp_fail(error, XP_ERROR_TODO,
				     "cannot sort by '%s'; choose from sample, image, app-name, symbol, debug and vma",
				     list.words.items[i]);
		else if (!taken[key])
			sheet->order[count++] = (enum xp_sort_key)key;
		taken[key] = true;
	}
	xp_list_free(&list);
	return ok;
}

static bool check_options(const struct xp_opreport_options *options, bool differential, struct xp_error *error)
{
	const bool by_symbol = options->symbols || options->details || options->callgraph;

	if (options->details && options->callgraph)
		return xp_fail(error, XP_ERROR_TODO, "a call graph has no details; choose -c or -d");
	if (options->xml && (options->accumulated || options->global_percent))
		return xp_fail(error, XP_ERROR_TODO, "XML has no percentages; leave out -a and -%%");
	if (options->global_percent && by_symbol && !options->details && !options->callgraph)
		return xp_fail(error, XP_ERROR_TODO,
			       "-%% changes nothing in a list of symbols; add -d or -c, or leave it out");
	if (!by_symbol && !options->xml &&
	    (options->addresses || options->debug_info || options->accumulated || options->include_symbols ||
	     options->exclude_symbols))
		return xp_fail(error, XP_ERROR_TODO, "-w, -g, -a, -i and -e are about symbols; add -l");
	if (differential && (!options->symbols || options->details || options->callgraph || options->xml))
		return xp_fail(error, XP_ERROR_TODO,
			       "a differential is a list of symbols; give -l, and none of -c, -d and -X");
	return true;
}

static bool write_body(const struct xp_sheet *sheet)
{
	const struct xp_opreport_options *options = sheet->options;

	if (options->xml)
		return xp_write_op_xml(sheet);
	if (options->callgraph)
		return xp_write_op_callgraph(sheet);
	if (options->symbols || options->details)
		return xp_write_op_symbols(sheet);
	return xp_write_op_summary(sheet);
}

static bool write_sheet(struct xp_sheet *sheet, struct xp_error *error)
{
	const struct xp_opreport_options *options = sheet->options;
	struct xp_selection *selection = &sheet->selection;

	if (!options->no_header && !options->xml)
		xp_write_op_header(sheet);
	if (!write_body(sheet))
		return xp_no_memory(error);
	if (options->xml && (options->details || options->callgraph))
		xp_notices_add(&selection->notices,
			       XP_NOTICE(OPROFILE_LIMIT,
					 .text = "The XML has images and symbols, and no details or call graph."));
	if (!xp_finish_output(sheet->out, error))
		return false;
	xp_op_tell_notices(options, &selection->notices, selection->input);
	return true;
}

bool xp_opreport_run(const struct xp_opreport_options *options, FILE *out, struct xp_error *error)
{
	struct xp_sheet sheet = {.options = options, .profile = &sheet.selection.profile, .out = out};
	struct words words = {0};
	bool ok = split_words(options->specs, &words, error);

	sheet.is_differential = words.groups;
	ok = ok && check_options(options, sheet.is_differential, error) && parse_order(&sheet, error) &&
	     xp_op_select(options, words.of[1].items, &sheet.selection, error) && choose_axis(&sheet, error) &&
	     (fill_sheet(&sheet) || xp_no_memory(error)) &&
	     (!sheet.is_differential || add_first_profile(&sheet, words.of[0].items, error)) &&
	     write_sheet(&sheet, error);

	xp_selection_free(&sheet.selection);
	free(sheet.columns.items);
	free(sheet.cells.items);
	free(words.of[0].items);
	free(words.of[1].items);
	return ok;
}
