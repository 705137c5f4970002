/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report or an annotation as text, for top to draw. */
#ifndef LISTING_H
#define LISTING_H

#include "cli.h"

enum { LISTING_MAX_ROWS = 1000 };

/* The lines of a report in XP_FORMAT_BRIEF. One that is all zero is empty. */
struct listing {
	char *summary;	   /* the line of totals, with no newline; it owns the table's memory too */
	const char *table; /* a line of titles, and then a line for each row */
	size_t nr_rows;	   /* of a report; of other text, its lines */
	size_t nr_keys;	   /* of the rows, those that have the next two: all of a report's, and else none */
	unsigned int domains[LISTING_MAX_ROWS];
	char *symbols[LISTING_MAX_ROWS]; /* or NULL */
};

/* The listing must be empty. Open the report with XP_FORMAT_BRIEF, and LISTING_MAX_ROWS. */
bool listing_fill(struct listing *listing, struct xp_report *report, struct xp_error *error);
/* Likewise, with text that it then owns. Its first line is the summary. */
void listing_take_text(struct listing *listing, char *text);
void listing_clear(struct listing *listing);

#endif
