// SPDX-License-Identifier: GPL-2.0-or-later
/* The files of a series, for a caller that rotates by itself. */
#include "capture/series.h"
#include "recording/recording.h"

bool xp_series_advance(const char *name, unsigned int keep, char next[PATH_MAX], struct xp_error *error);

bool xp_series_advance(const char *name, unsigned int keep, char next[PATH_MAX], struct xp_error *error)
{
	if (!xp_series_prune(name, keep, error))
		return false;
	return xp_series_next(name, next, error);
}
