/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads any input: our own recordings, or OProfile's sample files, in an archive or not. */
#ifndef XP_OPROFILE_INPUT_H
#define XP_OPROFILE_INPUT_H

#include "analysis/query.h"
#include "output/archive.h"

/* What only OProfile's sample files need. All zero suits any report but opreport's. */
struct xp_legacy_options {
	bool for_opreport; /* read the arcs too, and say nothing of what the files cannot tell */
	bool merge_unit_masks;
	const char *image_paths;	  /* a list of directories in which to look for missing binaries */
	const struct xp_archive *archive; /* if not NULL, the sample files and their binaries are added to it */
};

/* Like xp_profile_load(). */
bool xp_load_input(struct xp_profile *profile, const struct xp_query *query, const struct xp_legacy_options *legacy,
		   struct xp_error *error);

#endif
