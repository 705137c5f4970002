/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recording domain's processes and their mappings, as /proc shows them. */
#ifndef XP_CAPTURE_PROC_SCAN_H
#define XP_CAPTURE_PROC_SCAN_H

#include "capture/sink.h"

/* The path of a mapping that has no file. */
#define XP_ANONYMOUS_MAPPING "[anon]"

/* Emit every process and its code's mappings, as seen at this time. */
void xp_scan_processes(struct xp_sink *sink, uint64_t time);
/* The identity of the file behind a mapping's fact; "?" if it can no longer be told. */
void xp_identify_mapping(const struct xp_fact *mapping, uint64_t inode, char identity[XP_IDENTITY_SIZE]);

#endif
