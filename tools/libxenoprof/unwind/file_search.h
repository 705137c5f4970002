/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the very file that a process has mapped, though it be in a container, in memory, replaced or deleted. */
#ifndef XP_UNWIND_FILE_SEARCH_H
#define XP_UNWIND_FILE_SEARCH_H

#include "base/proc.h"
#include "host/processes.h"

/* A mapping, and how its file can be told from others. */
struct xp_sought_file {
	uint32_t pid;
	uint64_t start, end;
	const char *path;
	const char *identity; /* or NULL, and then these two serve */
	uint64_t inode;
	uint64_t mapped_at; /* by the wall clock; 0 if it is still mapped, so that no other file can have its inode */
};

/* Returns a descriptor, or -1. The processes give the ancestors, whose root may outlast a short life. */
int xp_search_mapped_file(const struct xp_proc *proc, const struct xp_processes *processes,
			  const struct xp_sought_file *sought);
/* Whether that is the file which has its path here. */
bool xp_is_at_path(int fd, const char *path);

#endif
