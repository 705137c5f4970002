/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sample directories of OProfile 0.9.x. This is the header for code outside this folder. */
#ifndef XP_OPROFILE_LEGACY_LEGACY_H
#define XP_OPROFILE_LEGACY_LEGACY_H

#include "oprofile/input.h"
#include "oprofile/legacy/directory.h"
#include "oprofile/legacy/file_name.h"
#include "oprofile/legacy/sample_file.h"

/* Like xp_profile_load(), for a query whose inputs are such directories. */
bool xp_legacy_load(struct xp_profile *profile, const struct xp_query *query, const struct xp_legacy_options *options,
		    struct xp_error *error);

#endif
