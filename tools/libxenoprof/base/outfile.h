/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An output file. Every recording, report and archive is made through this.
 *
 * Links are followed. A device, a pipe, an open descriptor and "-" are written through. Any other output has no name
 * until it is published, so a failure or an interruption leaves nothing behind and changes nothing. It stays locked
 * until it is closed, which is how another writer knows to leave it alone.
 */
#ifndef XP_BASE_OUTFILE_H
#define XP_BASE_OUTFILE_H

#include "base/scratch.h"

#define XP_OLD_SUFFIX ".old"

/* How often a wait for a reader looks for an interruption. */
enum { XP_OUTFILE_WAIT_MS = 50 };

/* What becomes of a file that has the name already. */
enum xp_earlier_file { XP_EARLIER_REPLACED, XP_EARLIER_KEPT_AS_OLD, XP_EARLIER_REFUSED };

/* An open output. The first four fields are for its user to read. One that is all zero is closed. */
struct xp_outfile {
	char *name; /* for messages */
	int fd;
	bool is_staged;	   /* it has yet to be published */
	bool has_kept_old; /* an earlier file has become FILE.old */

	enum xp_earlier_file earlier;
	int directory; /* of a staged file, which may be moved meanwhile; or -1 */
	char file_name[NAME_MAX + 1];
	struct xp_scratch scratch; /* on a file system that has no files without names */
	bool is_stream;		   /* its reader can hold it up */
	bool is_overwritten;	   /* it is the earlier file itself, and is cut to size in the end */
	bool has_guard, is_locked, is_input;
};

/* mode is as for open(). Close it after a failure too. */
bool xp_outfile_open(struct xp_outfile *out, const char *path, enum xp_earlier_file earlier, mode_t mode,
		     struct xp_error *error);
/* Fail if the file that it would destroy has been read since it was opened. Call it before the thread does other work.
 */
bool xp_outfile_check_inputs(struct xp_outfile *out, struct xp_error *error);
/* Sets errno: to EINTR, if its reader has stopped and xp_interrupt() has been called. */
bool xp_outfile_write(struct xp_outfile *out, const void *data, size_t size);
/* Append all that is left of another file. Sets errno. */
bool xp_outfile_copy(struct xp_outfile *out, int from);
/* Give it its name. It can still be written to. */
bool xp_outfile_publish(struct xp_outfile *out, struct xp_error *error);
/* Let another output take its name. */
void xp_outfile_unlock(struct xp_outfile *out);
void xp_outfile_close(struct xp_outfile *out);

/* Whether a writer has this file open. */
bool xp_file_is_in_use(const char *path);

#endif
