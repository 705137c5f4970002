/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fields of a line of opreport -l, -d or -c, in OProfile's widths. */
#ifndef XP_OPROFILE_OPREPORT_FIELDS_H
#define XP_OPROFILE_OPREPORT_FIELDS_H

#include "oprofile/opreport/lines.h"

#define XP_OP_NUMBER_SIZE 32

/* Which of the optional fields a report has. That depends on all its lines. */
struct xp_op_fields {
	const struct xp_op_sheet *sheet;
	bool has_images, has_apps;
	bool has_wide_addresses; /* some address needs more than 32 bits */
};

/* The numbers of one line. Each array has an item for each column. */
struct xp_op_figures {
	const uint64_t *counts;
	const uint64_t *totals; /* what its percentages are of; NULL for the whole column */
	uint64_t *running;	/* the sums of the lines so far, which this line is added to */
};

/* The fields that these functions need. */
struct xp_op_fields xp_op_choose_fields(const struct xp_op_lines *functions);
void xp_op_write_titles(const struct xp_op_fields *fields);
/* A whole line, with the suffix after the function's name. */
void xp_op_write_function(const struct xp_op_fields *fields, const struct xp_op_key *key, struct xp_op_figures figures,
			  const char *suffix);
/* The fields of one address in a function. It has no names, and the caller ends the line. */
void xp_op_write_detail(const struct xp_op_fields *fields, const struct xp_op_key *key, struct xp_op_figures figures);
/* Returns text. */
const char *xp_op_format_share(char text[XP_OP_NUMBER_SIZE], uint64_t samples, uint64_t total);

#endif
