// SPDX-License-Identifier: GPL-2.0-or-later
/* opannotate -a: the instructions of each function, the hottest function first. With -s, its source is among them. */
#include <inttypes.h>

#include "oprofile/opreport/annotated.h"

static void write_blank_margin(const struct xp_op_annotated *annotated)
{
	xp_op_write_margin(&annotated->instructions, (struct xp_op_key){.address = UINT64_MAX});
}

static void write_source(const struct xp_op_annotated *annotated, const struct xp_annotated_line *source)
{
	const char *text = xp_sources_line(&annotated->annotation->sources, source->file, source->line);

	if (!text)
		return;
	write_blank_margin(annotated);
	fprintf(annotated->sheet->out, "%s\n", text);
}

static void write_instructions(const struct xp_op_annotated *annotated, const struct xp_listing *listing)
{
	const struct xp_op_sheet *sheet = annotated->sheet;
	struct xp_annotated_line last = {0};

	xp_each (number, &listing->instructions) {
		const struct xp_annotated_instruction *instruction =
			&annotated->annotation->instructions.items[*number];
		const bool is_new_line = instruction->source.path != last.path || instruction->source.line != last.line;

		if (sheet->options->source && is_new_line)
			write_source(annotated, &instruction->source);
		last = instruction->source;
		xp_op_write_margin(&annotated->instructions, (struct xp_op_key){.address = *number});
		fprintf(sheet->out, "%8" PRIx64 ":\t%s\n", instruction->address,
			instruction->text ? xp_profile_string(sheet->profile, instruction->text) : "[unknown]");
	}
}

void xp_op_write_assembly(const struct xp_op_annotated *annotated)
{
	const struct xp_op_sheet *sheet = annotated->sheet;
	uint32_t last_image = 0;

	xp_each (function, &annotated->functions.order) {
		const struct xp_listing *listing = xp_op_listing(annotated, *function);

		write_blank_margin(annotated);
		fputc('\n', sheet->out);
		if (listing->image != last_image) {
			write_blank_margin(annotated);
			fprintf(sheet->out, "%s:\n", xp_profile_string(sheet->profile, listing->image));
		}
		last_image = listing->image;
		fprintf(sheet->out, "%016" PRIx64 " <%s>:", listing->start,
			xp_profile_string(sheet->profile, listing->symbol));
		xp_op_write_function_total(annotated, *function);
		fputc('\n', sheet->out);
		write_instructions(annotated, listing);
	}
}
