/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the name of an output leads, once its links have been followed. */
#ifndef XP_BASE_DESTINATION_H
#define XP_BASE_DESTINATION_H

#include <sys/stat.h>

#include "base/common.h"

/* The end of a chain of links. */
struct xp_destination {
	char path[PATH_MAX];
	bool exists;
	struct stat status; /* if it exists */
	bool is_open_file;  /* the path is a link of /proc's, as /dev/stdout leads to, and has no name behind it */
	int descriptor;	    /* this process's own, if it is such a one; or -1 */
};

bool xp_find_destination(const char *name, struct xp_destination *destination, struct xp_error *error);

/* Whether it takes bytes as they come, and cannot be replaced by another file. */
static inline bool xp_is_written_through(const struct xp_destination *destination)
{
	return destination->is_open_file || (destination->exists && !S_ISREG(destination->status.st_mode));
}

#endif
