// SPDX-License-Identifier: GPL-2.0-or-later
/* opannotate -s: each source file that has samples, whole, the hottest first. */
#include "oprofile/opreport/annotated.h"

/* Where a function starts. */
struct start {
	uint32_t line, function;
};

/* Those of one file, and the first that has not been written. */
struct starts {
	XP_VECTOR(struct start) list;
	size_t next;
};

static int compare_starts(const void *left, const void *right)
{
	const struct start *a = left;
	const struct start *b = right;

	return a->line != b->line ? XP_ORDER(a->line, b->line) : XP_ORDER(a->function, b->function);
}

/* Those that are below the threshold too: that chooses among files. */
static void find_starts(const struct xp_op_annotated *annotated, uint32_t file, struct starts *starts)
{
	for (uint32_t function = 0; function < annotated->functions.keys.entries.count; function++) {
		const struct xp_annotated_line *source = &xp_op_listing(annotated, function)->source;
		struct start *start = source->path && source->file == file ? xp_push(&starts->list) : NULL;

		if (start)
			*start = (struct start){.line = source->line, .function = function};
	}
	xp_sort(&starts->list, compare_starts);
}

static void write_totals(const struct xp_op_annotated *annotated, struct starts *starts, uint32_t line)
{
	for (; starts->next < starts->list.count && starts->list.items[starts->next].line <= line; starts->next++)
		xp_op_write_function_total(annotated, starts->list.items[starts->next].function);
}

static void write_file(const struct xp_op_annotated *annotated, uint32_t file)
{
	const struct xp_sources *sources = &annotated->annotation->sources;
	FILE *out = annotated->sheet->out;
	struct starts starts = {0};

	find_starts(annotated, file, &starts);
	for (uint32_t line = 1; xp_sources_line(sources, file, line); line++) {
		xp_op_write_margin(&annotated->lines, (struct xp_op_key){.address = file, .source_line = line});
		fputs(xp_sources_line(sources, file, line), out);
		write_totals(annotated, &starts, line);
		fputc('\n', out);
	}

	/* Of a file that was not found, this is all there is. */
	if (starts.next < starts.list.count) {
		write_totals(annotated, &starts, UINT32_MAX);
		fputc('\n', out);
	}
	free(starts.list.items);
}

void xp_op_write_source_files(const struct xp_op_annotated *annotated)
{
	const struct xp_op_sheet *sheet = annotated->sheet;

	xp_each (file, &annotated->files.order) {
		const struct xp_op_key *key = xp_op_line_key(&annotated->files, *file);

		fprintf(sheet->out, "/* \n * Total samples for file : \"%s\"\n * \n * ",
			xp_profile_string(sheet->profile, key->image));
		xp_op_write_counts(&annotated->files, *file);
		fputs("\n */\n\n\n", sheet->out);
		write_file(annotated, (uint32_t)key->address);
	}
}
