/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds a process's /tmp/perf-PID.map, in its own /tmp and by its own id, and sees how it changes. */
#ifndef XP_CAPTURE_KEPT_MAP_FILE_H
#define XP_CAPTURE_KEPT_MAP_FILE_H

#include "base/base.h"
#include "base/proc.h"

/* The map of one process, which need not be there yet. */
struct xp_map_file {
	uint32_t pid, inner_pid; /* ours for the process, and its own */
	uid_t owner;
	uint64_t not_before; /* by the wall clock: an older file is of an earlier process with that id */
	int tmp;	     /* its /tmp, or -1 if that is ours */
	int fd;		     /* or -1 */
	struct stat status;  /* at the last look */
	uint8_t tail[64];    /* and its last bytes then */
};

/* What a look found. */
enum xp_map_change { XP_MAP_UNCHANGED, XP_MAP_GROWN, XP_MAP_REWRITTEN, XP_MAP_FOREIGN };

/* Learn what is needed while the process is there. If it has gone, the last two stand in for that. */
void xp_map_file_init(struct xp_map_file *file, const struct xp_proc *proc, uint32_t pid, uint32_t parent,
		      uint64_t not_before);
enum xp_map_change xp_map_file_look(struct xp_map_file *file);
void xp_map_file_close(struct xp_map_file *file);

#endif
