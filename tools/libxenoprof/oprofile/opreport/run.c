// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport from start to end: check the options, select the rows, put them in a sheet, and write it in a layout. */
#include "oprofile/opreport/braces.h"
#include "oprofile/opreport/dialect.h"
#include "oprofile/opreport/layouts.h"
#include "oprofile/opreport/run.h"
#include "output/formats.h"

static bool check_options(const struct xp_opreport_options *options, bool is_differential, struct xp_error *error)
{
	const bool has_nested_lines = options->details || options->callgraph;
	const bool has_symbols = options->symbols || has_nested_lines || options->xml;
	const bool needs_symbols = options->addresses || options->debug_info || options->accumulated ||
				   options->include_symbols || options->exclude_symbols;

	if (options->details && options->callgraph)
		return xp_fail(error, XP_ERROR_INVALID, "a call graph has no details; choose -c or -d");
	if (options->xml && (options->accumulated || options->global_percent))
		return xp_fail(error, XP_ERROR_INVALID, "XML has no percentages; leave out -a and -%%");
	if (options->global_percent && options->symbols && !has_nested_lines)
		return xp_fail(error, XP_ERROR_INVALID,
			       "-%% changes nothing in a list of symbols; add -d or -c, or leave it out");
	if (needs_symbols && !has_symbols)
		return xp_fail(error, XP_ERROR_INVALID, "-w, -g, -a, -i and -e are about symbols; add -l");
	if (is_differential && (!options->symbols || has_nested_lines || options->xml))
		return xp_fail(error, XP_ERROR_INVALID,
			       "a differential is a list of symbols; give -l, and none of -c, -d and -X");
	return true;
}

/* Add the first profile of a differential to the sheet of the second, whose strings these are. */
static bool add_first_profile(struct xp_op_sheet *sheet, const char *const *words, struct xp_strings *strings,
			      struct xp_error *error)
{
	struct xp_op_selection first = {0};
	bool ok = xp_op_select(&first, sheet->options, words, error);

	if (ok)
		ok = xp_op_sheet_add_before(sheet, &first, strings, error);
	xp_op_selection_free(&first);
	return ok;
}

static void write_layout(const struct xp_op_sheet *sheet)
{
	const struct xp_opreport_options *options = sheet->options;

	if (options->xml) {
		xp_op_write_xml(sheet);
		return;
	}
	if (!options->no_header)
		xp_op_write_header(sheet, "");
	if (options->callgraph)
		xp_op_write_callgraph(sheet);
	else if (options->symbols || options->details)
		xp_op_write_symbols(sheet);
	else
		xp_op_write_summary(sheet);
}

/* The caller frees the three structs. */
static bool run(struct xp_op_sheet *sheet, struct xp_op_braces *braces, struct xp_op_selection *selection,
		struct xp_error *error)
{
	const struct xp_opreport_options *options = sheet->options;

	if (!xp_op_braces_parse(braces, options->specs, error))
		return false;
	if (!check_options(options, braces->is_differential, error))
		return false;
	if (!xp_op_order_parse(&sheet->order, options->sort, error))
		return false;

	/* A differential shows the figures of its second profile. */
	if (!xp_op_select(selection, options, braces->second.words.items, error))
		return false;
	if (!xp_op_sheet_fill(sheet, selection, braces->is_differential, error))
		return false;
	if (braces->is_differential &&
	    !add_first_profile(sheet, braces->first.words.items, &selection->profile.strings, error))
		return false;
	if (xp_out_of_memory())
		return xp_no_memory(error);

	write_layout(sheet);
	if (!xp_finish_output(sheet->out, error))
		return false;

	if (options->xml && (options->details || options->callgraph))
		xp_notices_add(&selection->notices,
			       XP_NOTICE(OPROFILE_LIMIT,
					 .text = "The XML has images and symbols, and no details or call graph."));
	xp_op_tell_notices(options, &selection->notices, selection->input);
	return true;
}

bool xp_opreport_run(const struct xp_opreport_options *options, FILE *out, struct xp_error *error)
{
	struct xp_op_sheet sheet = {.options = options, .out = out};
	struct xp_op_braces braces = {0};
	struct xp_op_selection selection = {0};
	const bool ok = run(&sheet, &braces, &selection, error);

	xp_op_sheet_free(&sheet);
	xp_op_selection_free(&selection);
	xp_op_braces_free(&braces);
	return ok;
}
