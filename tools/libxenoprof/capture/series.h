/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A series: the files of a recording that rotates, NAME.000001, NAME.000002 and so on. */
#ifndef XP_CAPTURE_SERIES_H
#define XP_CAPTURE_SERIES_H

#include "base/base.h"

/* The path that follows the highest one that is there. */
bool xp_series_next(const char *name, char path[PATH_MAX], struct xp_error *error);
/* Remove all but the last keep files, unless that is 0. Only what is a recording is ever removed. */
bool xp_series_prune(const char *name, uint64_t keep, struct xp_error *error);

#endif
