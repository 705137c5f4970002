/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The inputs of a command. Every command that reads gets its files from here.
 *
 * An input is a file, the base name of a series, a session directory or an archive. A file may be packed, may be a
 * pipe, and may hold several recordings end to end. All of that comes down to one list of parts.
 */
#ifndef XP_RECORDING_INPUTS_H
#define XP_RECORDING_INPUTS_H

#include "base/scratch.h"
#include "recording/reader.h"
#include "recording/series.h"

/* In an archive's directory: the file that marks it as one, its single recording, and its session directory. */
#define XP_ARCHIVE_MARK "xenoprof-archive"
#define XP_ARCHIVE_RECORDING "xenoprof.data"
#define XP_ARCHIVE_SESSION_DIR "var/lib/oprofile"

/* One recording, some other file such as xentrace's, or a directory of OProfile's sample files. */
struct xp_part {
	struct xp_recording recording; /* its place, whichever it is */
	const char *root;	       /* the directory of its archive, or NULL */
	uint32_t run;		       /* the parts of one series or profile share a number, and come oldest first */
	uint64_t mtime_ns;
	bool is_in_profile; /* of a session directory's */
	bool is_legacy;	    /* it is OProfile's */
};

/* One that is all zero is empty. */
struct xp_inputs {
	XP_VECTOR(struct xp_part) parts;
	struct xp_notifier notifier; /* for the owner to set */

	struct xp_paths strings; /* that the parts point to */
	struct xp_interner seen; /* the files and directories so far */
	struct xp_series_index series;
	struct xp_scratch unpacked;
	uint32_t nr_runs, nr_unpacked;
};

/* Append the parts of an input. No file of a series is opened yet, unless its name leaves doubt. */
bool xp_inputs_add(struct xp_inputs *inputs, const char *input, struct xp_error *error);
bool xp_is_archive(const char *directory);
/* The directory of an archive: the path itself, or where a tar file has been unpacked. NULL after a failure. */
const char *xp_inputs_open_archive(struct xp_inputs *inputs, const char *path, struct xp_error *error);
void xp_inputs_close(struct xp_inputs *inputs);

#endif
