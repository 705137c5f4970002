/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What opannotate's two layouts share: a sheet's samples by instruction, function, line and file. */
#ifndef XP_OPROFILE_OPREPORT_ANNOTATED_H
#define XP_OPROFILE_OPREPORT_ANNOTATED_H

#include "oprofile/opreport/lines.h"

/* The address of each key is a number in the annotation. Set sheet, and leave the rest zero. */
struct xp_op_annotated {
	const struct xp_op_sheet *sheet;
	const struct xp_annotation *annotation;
	struct xp_op_lines instructions, functions;
	struct xp_op_lines lines, files; /* by the number of a source file; the first also by source_line */
};

/* The functions and the files are then sorted. False if out of memory. Free it after a failure too. */
bool xp_op_annotated_count(struct xp_op_annotated *annotated);
/* The figures that a line of the listing starts with, up to its colon. They are blank if the key has no samples. */
void xp_op_write_margin(const struct xp_op_lines *lines, struct xp_op_key key);
/* The comment that follows the first line of one of the functions. */
void xp_op_write_function_total(const struct xp_op_annotated *annotated, uint32_t function);
void xp_op_write_counts(const struct xp_op_lines *lines, uint32_t line);
void xp_op_annotated_free(struct xp_op_annotated *annotated);

/* assembly.c, for -a; and source_files.c, for -s alone. */
void xp_op_write_assembly(const struct xp_op_annotated *annotated);
void xp_op_write_source_files(const struct xp_op_annotated *annotated);

static inline const struct xp_listing *xp_op_listing(const struct xp_op_annotated *annotated, uint32_t function)
{
	return &annotated->annotation->listings.items[xp_op_line_key(&annotated->functions, function)->address];
}

#endif
