// SPDX-License-Identifier: GPL-2.0-or-later
/* opannotate from start to end. It selects as opreport does, and its columns are opreport's. */
#include "analysis/annotation_counts.h"
#include "oprofile/opreport/annotated.h"
#include "oprofile/opreport/dialect.h"
#include "oprofile/opreport/layouts.h"
#include "oprofile/opreport/run.h"
#include "output/formats.h"

/* All that one run holds. */
struct opannotate {
	struct xp_op_sheet sheet;
	struct xp_op_selection selection;
	struct xp_annotation annotation;
	struct xp_op_annotated annotated;
	struct xp_list directories;
};

static bool open_sources(struct opannotate *run, struct xp_error *error)
{
	const struct xp_opreport_options *options = run->sheet.options;

	if (!xp_list_split(&run->directories, options->search_dirs) || !xp_push(&run->directories.words))
		return xp_no_memory(error);
	return xp_sources_open(&run->annotation.sources, options->root,
			       (const char *const *)run->directories.words.items, error);
}

static void add_notices(struct opannotate *run)
{
	const struct xp_opreport_options *options = run->sheet.options;
	const struct xp_op_annotated *annotated = &run->annotated;

	xp_each (function, &annotated->functions.order) {
		const struct xp_listing *listing = xp_op_listing(annotated, *function);

		if (options->assembly && !listing->has_code)
			xp_notices_add(&run->selection.notices, xp_missing_code_notice(&run->annotation, listing));
	}
	xp_each (file, &annotated->files.order) {
		const struct xp_op_key *key = xp_op_line_key(&annotated->files, *file);
		const struct xp_sources *sources = &run->annotation.sources;
		const char *path = xp_profile_string(run->sheet.profile, key->image);
		const uint32_t number = (uint32_t)key->address;

		if (options->source && !xp_sources_line(sources, number, 1))
			xp_notices_add(&run->selection.notices, xp_missing_source_notice(sources, number, path));
	}
}

static bool check_content(const struct opannotate *run, struct xp_error *error)
{
	const struct xp_opreport_options *options = run->sheet.options;

	if (options->assembly && run->annotation.has_failed)
		return xp_fail(error, xp_error_code(&run->annotation.failure), "%s", run->annotation.failure.message);
	if (!run->annotated.functions.keys.entries.count)
		return xp_fail(error, XP_ERROR_NOT_FOUND,
			       "none of these samples is in a function that has a name; see opreport -l");
	if (!options->assembly && !run->annotated.files.keys.entries.count)
		return xp_fail(error, XP_ERROR_NOT_FOUND,
			       "none of these samples has a source line; install debug information, or give -a");
	return true;
}

static void write_heading(const struct xp_op_sheet *sheet)
{
	const struct xp_opreport_options *options = sheet->options;
	struct xp_buffer command = {0};

	xp_put_safe(&command, options->command_line ? options->command_line : "opannotate", "");
	fprintf(sheet->out, "/* \n * Command line: %s\n * \n", xp_buffer_text(&command));
	xp_op_write_header(sheet, " * ");
	fputs(" */\n", sheet->out);
	xp_buffer_free(&command);
}

static bool annotate(struct opannotate *run, struct xp_error *error)
{
	const struct xp_opreport_options *options = run->sheet.options;

	if (!options->source && !options->assembly)
		return xp_fail(error, XP_ERROR_INVALID,
			       "say what to list: -s for the source, -a for the instructions, or both");
	if (!xp_op_order_parse(&run->sheet.order, "sample", error) || !open_sources(run, error))
		return false;
	xp_op_select_code(&run->selection, options, &run->annotation);
	if (!xp_op_select(&run->selection, options, options->specs, error))
		return false;
	if (!xp_op_sheet_fill(&run->sheet, &run->selection, false, error))
		return false;
	if (!xp_op_annotated_count(&run->annotated))
		return xp_no_memory(error);

	add_notices(run);
	xp_op_tell_notices(options, &run->selection.notices, run->selection.input);
	if (!check_content(run, error))
		return false;

	write_heading(&run->sheet);
	if (options->assembly)
		xp_op_write_assembly(&run->annotated);
	else
		xp_op_write_source_files(&run->annotated);
	return xp_finish_output(run->sheet.out, error);
}

bool xp_opannotate_run(const struct xp_opreport_options *options, FILE *out, struct xp_error *error)
{
	struct xp_opreport_options own = *options;
	struct opannotate run = {.sheet = {.options = &own, .out = out}, .annotated.sheet = &run.sheet};

	/* These would change what is loaded, or its order. */
	own.callgraph = false;
	own.reverse = false;

	const bool ok = annotate(&run, error);

	xp_op_annotated_free(&run.annotated);
	xp_op_sheet_free(&run.sheet);
	xp_annotation_free(&run.annotation);
	xp_op_selection_free(&run.selection);
	xp_list_free(&run.directories);
	return ok;
}
