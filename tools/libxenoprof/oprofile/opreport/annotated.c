// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds a sheet up for opannotate, and writes its figures in OProfile's widths. */
#include <inttypes.h>

#include "oprofile/opreport/annotated.h"
#include "oprofile/opreport/fields.h"

/* Of one column's samples and percentage. */
enum { FIGURES_WIDTH = 14 };

static void add_cell(struct xp_op_annotated *annotated, const struct xp_op_cell *cell)
{
	const struct xp_annotated_instruction *instruction = &annotated->annotation->instructions.items[cell->code - 1];
	const struct xp_annotated_line *source = &instruction->source;
	const struct xp_op_key of_instruction = {.address = cell->code - 1};
	const struct xp_op_key of_function = {.address = instruction->listing};
	const struct xp_op_key of_line = {.address = source->file, .source_line = source->line};
	const struct xp_op_key of_file = {.address = source->file, .image = source->path};

	xp_op_lines_add(&annotated->instructions, of_instruction, cell->column, cell->samples);
	xp_op_lines_add(&annotated->functions, of_function, cell->column, cell->samples);
	if (!source->path)
		return;
	xp_op_lines_add(&annotated->lines, of_line, cell->column, cell->samples);
	xp_op_lines_add(&annotated->files, of_file, cell->column, cell->samples);
}

bool xp_op_annotated_count(struct xp_op_annotated *annotated)
{
	const struct xp_op_sheet *sheet = annotated->sheet;

	annotated->annotation = sheet->selection->annotation;
	annotated->instructions.sheet = sheet;
	annotated->functions.sheet = sheet;
	annotated->lines.sheet = sheet;
	annotated->files.sheet = sheet;
	xp_each (cell, &sheet->cells)
		if (cell->code && !xp_out_of_memory())
			add_cell(annotated, cell);
	if (xp_out_of_memory())
		return false;
	xp_op_lines_sort(&annotated->functions);
	xp_op_lines_sort(&annotated->files);
	return true;
}

void xp_op_write_counts(const struct xp_op_lines *lines, uint32_t line)
{
	const struct xp_op_sheet *sheet = lines->sheet;
	const uint64_t *counts = xp_op_line_counts(lines, line);
	char share[XP_OP_NUMBER_SIZE];

	for (size_t i = 0; i < sheet->columns.count; i++)
		fprintf(sheet->out, "%6" PRIu64 " %s", counts[i],
			xp_op_format_share(share, counts[i], sheet->columns.items[i].total));
}

void xp_op_write_margin(const struct xp_op_lines *lines, struct xp_op_key key)
{
	const struct xp_op_sheet *sheet = lines->sheet;
	const uint32_t line = xp_intern_find(&lines->keys, &key, sizeof(key));

	if (line == XP_NONE)
		fprintf(sheet->out, "%*s", (int)(FIGURES_WIDTH * sheet->columns.count), "");
	else
		xp_op_write_counts(lines, line);
	fputs(" :", sheet->out);
}

void xp_op_write_function_total(const struct xp_op_annotated *annotated, uint32_t function)
{
	const struct xp_op_sheet *sheet = annotated->sheet;

	fprintf(sheet->out,
		" /* %s total: ", xp_profile_string(sheet->profile, xp_op_listing(annotated, function)->symbol));
	xp_op_write_counts(&annotated->functions, function);
	fputs(" */", sheet->out);
}

void xp_op_annotated_free(struct xp_op_annotated *annotated)
{
	xp_op_lines_free(&annotated->instructions);
	xp_op_lines_free(&annotated->functions);
	xp_op_lines_free(&annotated->lines);
	xp_op_lines_free(&annotated->files);
}
