/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Temporary files and directories. Each has a janitor, which is a helper process that removes it when this process
 * lets go of it or ends, be that by kill -9.
 */
#ifndef XP_BASE_SCRATCH_H
#define XP_BASE_SCRATCH_H

#include <sys/types.h>

#include "base/common.h"

/* What follows an output's name in that of a temporary one beside it. */
#define XP_SCRATCH_SUFFIX ".new-XXXXXX"

/* One that is all zero is closed. */
struct xp_scratch {
	char *path;
	pid_t janitor;
	int socket;
};

/* TMPDIR, or else /tmp. */
const char *xp_temporary_directory(void);
/* These two name it PREFIX.new-XXXXXX, let only the owner in, and set errno. This gives a descriptor, or -1. */
int xp_scratch_file(struct xp_scratch *scratch, const char *prefix);
bool xp_scratch_directory(struct xp_scratch *scratch, const char *prefix);
/* Remove it, unless it has been given another name. */
void xp_scratch_close(struct xp_scratch *scratch);

#endif
