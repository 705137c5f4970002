/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lines of a report: a sheet's cells, added up by application, image, function or address. */
#ifndef XP_OPROFILE_OPREPORT_LINES_H
#define XP_OPROFILE_OPREPORT_LINES_H

#include "oprofile/opreport/sheet.h"

/* Lines are numbered from 0 as they are added. Set sheet, and leave the rest zero. */
struct xp_op_lines {
	const struct xp_op_sheet *sheet;
	struct xp_interner keys;
	XP_VECTOR(uint64_t) counts; /* for each line, the samples of each column */
	XP_VECTOR(uint32_t) order;  /* the numbers of the lines that are to be shown */
};

/* Add samples to the line of a key, and return its number. XP_NONE if out of memory: then only free the lines. */
uint32_t xp_op_lines_add(struct xp_op_lines *lines, struct xp_op_key key, uint32_t column, uint64_t samples);
/* The last step: drop the lines below the threshold from the order, and sort the rest. */
void xp_op_lines_sort(struct xp_op_lines *lines);
/* A line's samples, by column. Those of xp_op_column_before() are there too. */
const uint64_t *xp_op_line_counts(const struct xp_op_lines *lines, uint32_t line);
void xp_op_lines_free(struct xp_op_lines *lines);

static inline const struct xp_op_key *xp_op_line_key(const struct xp_op_lines *lines, uint32_t line)
{
	return xp_interned_key(&lines->keys, line);
}

/* A number that a layout may keep with each line. It is 0 at first. */
static inline uint64_t *xp_op_line_value(const struct xp_op_lines *lines, uint32_t line)
{
	return &lines->keys.entries.items[line].value;
}

#endif
