/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the parts of a page share. Its text is JSON, and its numbers are varints. page/data.js reads both.
 *
 * The numbers are these lists, each behind its length:
 *
 *   frames   label, image, layer, and whether it is inlined
 *   stacks   after the sum of their depths: how many frames each shares with the one before, how many more, and those
 *   series   two for each event, each a list of slices. A slice lists pairs: the step to a stack, and its samples.
 *   cells    after the sum of their lengths: for each event, CPU and slice, a list of pairs of owner and samples
 *   states   for each vCPU, slice and state: its part of the slice, in XP_PAGE_PARTS
 *   heat     listing, instruction, domain, event, slice and samples
 *
 * An event's two series are all its samples and its late ones; in a diff, those after and those before.
 */
#ifndef XP_OUTPUT_HTML_PAGE_H
#define XP_OUTPUT_HTML_PAGE_H

#include "output/formats.h"
#include "output/frame_table.h"

#define XP_PAGE_PARTS 10000

/* Some samples of one stack. */
struct xp_page_count {
	uint32_t series, slice, stack;
	uint64_t samples;
};

/* For each slice, the samples by the number of their stack. */
struct xp_page_series {
	XP_VECTOR(struct xp_key_counts) slices;
};

/* A page in the making. One that is all zero, but for its data, is empty. */
struct xp_page {
	json_object *data;
	struct xp_buffer numbers;
	struct xp_frame_table frames;
	XP_VECTOR(uint32_t) paths;   /* of frames, from the domain's on, end to end */
	XP_VECTOR(size_t) path_ends; /* by the number of the stack; several may have the same path */
	uint32_t *places;	     /* likewise: in the list, once that has been put */
	XP_VECTOR(struct xp_page_series) series;
};

/* stacks.c: make room for those of all its rows at once, which leaves no gaps in the heap. */
void xp_page_expect_stacks(struct xp_page *page, const struct xp_profile *profile);
/* Returns the row's stack, below that frame of its domain's. */
uint32_t xp_page_add_stack(struct xp_page *page, uint32_t domain, const struct xp_profile *profile,
			   const struct xp_row *row);
void xp_page_count(struct xp_page *page, struct xp_page_count count);
/* The first two lists and the key "strings"; and then the third. Each frees what it has put, so call each once. */
void xp_page_put_stacks(struct xp_page *page);
void xp_page_put_series(struct xp_page *page, size_t nr_series, size_t nr_slices);

/* tracks.c: the next two, and the key "time". */
void xp_page_put_tracks(struct xp_page *page, const struct xp_profile *profile, const struct xp_slices *slices);
/* code.c: the last, and the key "code". */
void xp_page_put_code(struct xp_page *page, const struct xp_hot_code *code);

/* page.c: the keys "filters" and "notes". */
void xp_page_add_context(struct xp_page *page, const struct xp_filter_texts *filters, const struct xp_note_list *notes);
/* Write it, unless memory has run out, and free it. */
void xp_page_finish(struct xp_page *page, FILE *out);

#endif
