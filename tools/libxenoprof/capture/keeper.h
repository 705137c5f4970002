/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keeper of a series: it numbers the files, and removes the oldest of the series' own, of this run or earlier ones.
 */
#ifndef XP_CAPTURE_KEEPER_H
#define XP_CAPTURE_KEEPER_H

#include "base/base.h"

/* How much of a series stays. 0 is no limit. */
struct xp_series_bounds {
	uint64_t files, bytes;
};

/* A file that is finished. */
struct xp_kept_file {
	uint64_t number, size;
};

/* One that is all zero is closed. */
struct xp_keeper {
	char *base;
	int directory; /* which holds the lock on the series; or -1 */
	struct xp_series_bounds bounds;
	uint64_t last_number;
	XP_VECTOR(struct xp_kept_file) files; /* oldest first; empty if there are no bounds */
	uint64_t bytes;			      /* of those */
};

/* It fails if another recorder is writing the series. Close it after a failure too. */
bool xp_keeper_open(struct xp_keeper *keeper, const char *base, struct xp_series_bounds bounds, struct xp_error *error);
/* Take the next number that no file has. It is then last_number. */
bool xp_keeper_next(struct xp_keeper *keeper, char path[PATH_MAX], struct xp_error *error);
void xp_keeper_add_finished(struct xp_keeper *keeper, uint64_t number);
/* Remove finished files until they are within the bounds, together with the open ones, which have so many bytes. */
bool xp_keeper_prune(struct xp_keeper *keeper, uint64_t open_files, uint64_t open_bytes, struct xp_error *error);
void xp_keeper_close(struct xp_keeper *keeper);

#endif
