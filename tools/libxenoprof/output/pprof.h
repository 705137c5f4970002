/* SPDX-License-Identifier: GPL-2.0-or-later */
/* pprof's format for a store, which has rules of its own. */
#ifndef XP_OUTPUT_PPROF_H
#define XP_OUTPUT_PPROF_H

#include "output/formats.h"

/* Which rows go into one profile, and what is added to them. */
struct xp_pprof_piece {
	size_t first_row, max_rows;
	size_t max_size;   /* before compression; the last row may go beyond it */
	uint64_t delay_ns; /* for its time */
	const char *host;  /* a label for each sample; or NULL, if it is for no store */
};

/* Append it, gzipped. Returns the first row that it lacks. */
size_t xp_put_pprof(struct xp_buffer *out, const struct xp_report_view *view, const struct xp_pprof_piece *piece);

#endif
