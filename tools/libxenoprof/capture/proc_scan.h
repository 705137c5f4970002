/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recording domain's processes and their mappings, as /proc shows them. */
#ifndef XP_CAPTURE_PROC_SCAN_H
#define XP_CAPTURE_PROC_SCAN_H

#include "capture/sink.h"
#include "unwind/file_search.h"

/* The path of a mapping that has no file. */
#define XP_ANONYMOUS_MAPPING "[anon]"

/* Emit every process that is followed, and its code's mappings, as seen at this time. */
void xp_scan_processes(struct xp_sink *sink, const struct xp_proc *proc, uint64_t time);
/*
 * Find the file of a mapping whose path is as the kernel gave it. Fill in the path that the file has or had and, unless
 * sought has that, its identity. Returns a descriptor of the file if it had to be opened for that, and else -1.
 */
int xp_identify_mapping(const struct xp_sink *sink, const struct xp_proc *proc, struct xp_sought_file sought,
			char path[PATH_MAX], char identity[XP_IDENTITY_SIZE]);

#endif
