/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An annotation: the instructions of sampled functions, each with its line and its samples. A query's hook fills it. */
#ifndef XP_ANALYSIS_ANNOTATION_H
#define XP_ANALYSIS_ANNOTATION_H

#include "analysis/query.h"
#include "analysis/sources.h"

/* A line of source. Names are among the profile's strings. */
struct xp_annotated_line {
	uint32_t path; /* 0 if the line is not known */
	uint32_t line;
	uint32_t file; /* among the sources */
};

/* One instruction. */
struct xp_annotated_instruction {
	uint64_t address;
	uint32_t listing;
	uint32_t text;	  /* 0 where the code was not found */
	uint32_t inlined; /* the innermost function that is inlined here, or 0 */
	struct xp_annotated_line source;
};

/* One function. Where its code was not found, it has only the instructions that were sampled. */
struct xp_listing {
	uint32_t image, symbol;
	uint32_t code_path; /* the file that its code came from; 0 if the recorder kept that */
	uint16_t domain;    /* the first in which it was sampled */
	uint8_t layer;
	bool has_code, is_in_module, is_shared; /* by several domains */
	uint64_t start;
	struct xp_annotated_line source;  /* of its start */
	XP_VECTOR(uint32_t) instructions; /* their numbers, by address */
};

/* It is all zero at first. Name the wanted functions, unless all are, and open the sources. */
struct xp_annotation {
	struct xp_profile *profile;
	const struct xp_query *query;
	struct xp_name_filter wanted;
	struct xp_sources sources;

	XP_VECTOR(struct xp_listing) listings;
	XP_VECTOR(struct xp_annotated_instruction) instructions; /* 1 + a number here is a row's XP_KEY_CODE */
	bool has_failed;
	struct xp_error failure; /* why code could not be disassembled */

	/* While the profile is loaded. */
	struct xp_interner contents;		      /* numbered as the listings, so that equal code has one */
	struct xp_interner seen;		      /* the functions of the recordings */
	XP_VECTOR(struct xp_seen_function) functions; /* as numbered by those */
};

/* Have a query fill the annotation as it loads the profile. It must outlive the load. */
void xp_annotation_attach(struct xp_annotation *annotation, struct xp_profile *profile, struct xp_query *query);
void xp_annotation_free(struct xp_annotation *annotation);

static inline const struct xp_annotated_instruction *
xp_listed_instruction(const struct xp_annotation *annotation, const struct xp_listing *listing, size_t index)
{
	return &annotation->instructions.items[listing->instructions.items[index]];
}

#endif
