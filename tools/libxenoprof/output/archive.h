/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An archive is a small root file system. It has the recordings, with the symbols of every sampled image added to
 * them; the programs, at their own paths; and, by build-id, the files that have source lines.
 */
#ifndef XP_OUTPUT_ARCHIVE_H
#define XP_OUTPUT_ARCHIVE_H

#include "analysis/query.h"

/* An archive that is being filled, in a temporary directory beside its output. */
struct xp_archive {
	const char *name;     /* of the output */
	char place[PATH_MAX]; /* where that leads */
	bool is_tar;
	struct xp_outfile tar;
	struct xp_scratch scratch;
	unsigned int nr_recordings;
	char top[PATH_MAX];
	char profile[PATH_MAX]; /* the directory within it that the samples go to; "" for a single recording */
};

/*
 * profile is the name that the samples have in its session directory; NULL for a single recording.
 * End it after a failure too.
 */
bool xp_archive_begin(struct xp_archive *archive, const char *output, const char *profile, struct xp_error *error);
/* Hooks that add each recording of a query, with the images that its samples fell in. */
struct xp_query_hooks xp_archive_hooks(struct xp_archive *archive);
/* Copy a file to DIRECTORY/NAME within it. One that cannot be read is left out, as it is left out of reports. */
bool xp_archive_add_file(const struct xp_archive *archive, const struct xp_sysroot *sysroot, const char *path,
			 const char *directory, const char *name, struct xp_error *error);
/* The same for the debug file of a symtab, which goes where its build-id leads. path may be NULL. */
bool xp_archive_add_debug_file(const struct xp_archive *archive, const struct xp_sysroot *sysroot, const char *path,
			       const char *directory, const struct xp_symtab *symtab, struct xp_error *error);
/* Make it the output: a directory or, if it is named like one or is a pipe, a tar file. */
bool xp_archive_publish(struct xp_archive *archive, struct xp_error *error);
/* Remove the temporary directory, if it is still there. */
void xp_archive_end(struct xp_archive *archive);

#endif
