/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A series: the files of a recording that rotates, BASE.000001, BASE.000002 and so on.
 *
 * A name alone proves nothing: BASE.20240101 may be a copy that somebody has saved. So each file of a series says
 * which base name and number it was given.
 */
#ifndef XP_RECORDING_SERIES_H
#define XP_RECORDING_SERIES_H

#include "base/base.h"

/* A file that is named as one of a series. */
struct xp_series_name {
	uint64_t number;
	const char *suffix; /* of a compressor's, such as ".gz"; or "" */
};

/* In the order of their numbers. */
struct xp_series_names {
	XP_VECTOR(struct xp_series_name) all;
};

/* Every series in some directories, each of which is read once, however many inputs it has. All zero is empty. */
struct xp_series_index {
	struct xp_interner directories;
	struct xp_interner bases;		  /* each key is a directory, a NUL and a base name */
	XP_VECTOR(struct xp_series_names) series; /* as numbered by the bases */
};

/* What a file with such a name is. */
enum xp_kinship {
	XP_OWN_FILE,	 /* the series wrote it under that name */
	XP_ADOPTED_FILE, /* it was put there, and is read as a part of the series; but the series never removes it */
	XP_FOREIGN_FILE,
};

/* Free the names after a failure too. */
bool xp_series_list(const char *base, struct xp_series_names *names, struct xp_error *error);
/* Likewise, but a directory that cannot be listed has none. They are the index's, and hold until the next call. */
const struct xp_series_names *xp_series_find(struct xp_series_index *index, const char *base);
void xp_series_index_free(struct xp_series_index *index);
/* How many names from this one on have consecutive numbers. */
size_t xp_series_run_length(const struct xp_series_names *names, size_t first);
bool xp_series_path(const char *base, struct xp_series_name name, char path[PATH_MAX], struct xp_error *error);
/* Of the file that has this number and no suffix. It reads the file's first chunks. */
enum xp_kinship xp_series_kinship(const char *base, uint64_t number);
/* Whether the number begins with a 0 in a name, as no date does. */
bool xp_is_padded_number(uint64_t number);

#endif
