/* SPDX-License-Identifier: GPL-2.0-or-later */
/* OProfile's sample files in an archive of ours. */
#ifndef XP_OPROFILE_LEGACY_ARCHIVE_H
#define XP_OPROFILE_LEGACY_ARCHIVE_H

#include "oprofile/legacy/images.h"

/* Add the sample files of the query's input to the options' archive, with the binaries that were found for them. */
bool xp_legacy_archive(const struct xp_legacy_images *images, struct xp_error *error);

#endif
