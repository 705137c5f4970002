/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Profile specifications: the words of the form TAG:VALUE,... that choose the samples of a report. */
#ifndef XP_OPROFILE_OPREPORT_SPEC_H
#define XP_OPROFILE_OPREPORT_SPEC_H

#include "analysis/profile.h"

/* What a specification is about. Those before XP_SPEC_DOMAIN choose profiles, and the rest choose among samples. */
enum xp_op_tag {
	XP_SPEC_ARCHIVE,
	XP_SPEC_SESSION,
	XP_SPEC_SESSION_EXCLUDE,
	XP_SPEC_DOMAIN,
	XP_SPEC_IMAGE,
	XP_SPEC_LIB_IMAGE,
	XP_SPEC_IMAGE_EXCLUDE,
	XP_SPEC_EVENT,
	XP_SPEC_COUNT,
	XP_SPEC_UNIT_MASK,
	XP_SPEC_CPU,
	XP_SPEC_TID,
	XP_SPEC_TGID,
	XP_SPEC_BINARY, /* a word with no tag */
	XP_NR_SPECS,
};

/* The values that were given for each tag. A sample must match one value of every tag that has any. */
struct xp_op_specs {
	struct xp_buffer text[XP_NR_SPECS];    /* with commas between */
	struct xp_list values[XP_NR_SPECS];    /* the same, split */
	struct xp_patterns names[XP_NR_SPECS]; /* and as sets, however many they are */
	struct xp_interner numbers[XP_NR_SPECS];
};

/* The words end with NULL, and may be NULL. specs must be all zero; free it after a failure too. */
bool xp_op_specs_parse(struct xp_op_specs *specs, const char *const *words, struct xp_error *error);
/* Whether a value of the tag is the path, or is a glob that matches the path or its last part. */
bool xp_op_specs_name(const struct xp_op_specs *specs, enum xp_op_tag tag, const char *path);
/* Whether they choose a row, which belongs to that application. domain: is left to the profile's loader. */
bool xp_op_specs_match(const struct xp_op_specs *specs, const struct xp_profile *profile, const struct xp_row *row,
		       uint32_t app);
void xp_op_specs_free(struct xp_op_specs *specs);

/* The tag's first value, or NULL. */
static inline const char *xp_op_specs_first(const struct xp_op_specs *specs, enum xp_op_tag tag)
{
	return specs->values[tag].words.count ? specs->values[tag].words.items[0] : NULL;
}

#endif
