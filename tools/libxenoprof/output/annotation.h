/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The output of "xenoprof annotate". */
#ifndef XP_OUTPUT_ANNOTATION_H
#define XP_OUTPUT_ANNOTATION_H

#include "analysis/annotation_counts.h"
#include "output/layout.h"

/* All that is written. At least one listing has samples. */
struct xp_annotation_view {
	const struct xp_annotation *annotation;
	const struct xp_annotation_counts *counts; /* of the first event */
	const struct xp_note_list *notes;
	struct xp_layout layout;
	bool colour;
};

/* annotation_table.c */
void xp_annotation_write_table(const struct xp_annotation_view *view, FILE *out);
/* annotation_data.c. CSV has only the function with the most samples. */
void xp_annotation_write_json(const struct xp_annotation_view *view, FILE *out);
void xp_annotation_write_csv(const struct xp_annotation_view *view, FILE *out);

#endif
