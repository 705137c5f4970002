/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The samples of one event, for each instruction, listing and line of an annotation. */
#ifndef XP_ANALYSIS_ANNOTATION_COUNTS_H
#define XP_ANALYSIS_ANNOTATION_COUNTS_H

#include "analysis/annotation.h"

/* One that is all zero is empty. */
struct xp_annotation_counts {
	XP_VECTOR(uint64_t) samples, late; /* by an instruction's number */
	XP_VECTOR(uint64_t) of_listings;
	XP_VECTOR(uint32_t) order; /* the listings that have any, with the most first */
};

/* From the profile's rows. False if out of memory. */
bool xp_count_annotation(struct xp_annotation_counts *counts, const struct xp_annotation *annotation, uint32_t event);
/* Notices of the source files that its sampled instructions lack. */
void xp_check_sources(const struct xp_annotation *annotation, const struct xp_annotation_counts *counts,
		      const struct xp_listing *listing, const struct xp_notifier *notifier);
/* What to do about a listing that has no code. */
struct xp_raw_notice xp_missing_code_notice(const struct xp_annotation *annotation, const struct xp_listing *listing);
void xp_annotation_counts_free(struct xp_annotation_counts *counts);

#endif
