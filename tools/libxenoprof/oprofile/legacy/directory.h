/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile of OProfile's: a tree of sample files, with {root} or {kern} at its top. */
#ifndef XP_OPROFILE_LEGACY_DIRECTORY_H
#define XP_OPROFILE_LEGACY_DIRECTORY_H

#include "base/base.h"

/* Add its sample files to paths, sorted by event. Each begins with top, which is filled in. */
bool xp_list_legacy_files(const char *input, char top[PATH_MAX], struct xp_paths *paths, struct xp_error *error);

#endif
