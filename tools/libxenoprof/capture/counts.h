/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counts of one file. A source counts from its opening, so what earlier files have counted is taken off. */
#ifndef XP_CAPTURE_COUNTS_H
#define XP_CAPTURE_COUNTS_H

#include "recording/writer.h"

/* What the current file's counts start from, and what they come to. */
struct xp_file_counts {
	XP_VECTOR(struct xp_counts) baseline; /* by CPU */
	XP_VECTOR(struct xp_counts) latest;   /* likewise, as the source last gave them */
	struct xp_totals totals;
};

/* Write this file's part of a CPU's counts, and add it to the totals. At a file's end, they become the baseline. */
void xp_write_counts(struct xp_writer *writer, struct xp_file_counts *file, unsigned int cpu,
		     const struct xp_counts *now, bool ends_file);
void xp_file_counts_free(struct xp_file_counts *file);

#endif
