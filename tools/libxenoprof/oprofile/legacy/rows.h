/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The rows of a profile, while sample files are added up into them. */
#ifndef XP_OPROFILE_LEGACY_ROWS_H
#define XP_OPROFILE_LEGACY_ROWS_H

#include "oprofile/legacy/file_name.h"
#include "oprofile/legacy/images.h"
#include "oprofile/legacy/sample_file.h"

/* The caller sets up the images and the domains, and frees both. */
struct xp_legacy_rows {
	struct xp_legacy_images images; /* with the profile and the query */
	struct xp_domain_filter domains;
};

/* Add the counts of one file to the rows, and to the profile's events, domains and totals. False if out of memory. */
bool xp_legacy_rows_add(struct xp_legacy_rows *rows, const struct xp_legacy_name *name,
			const struct xp_legacy_file *file);

#endif
