/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The files that the recorder's own domain has mapped, by the host's file numbers.
 *
 * A short-lived program may be gone, and its file too, before its first sample is read. So a newly mapped file is held
 * open. That must be brief, since it keeps the file's space and its file system in use.
 */
#ifndef XP_UNWIND_MAPPED_FILES_H
#define XP_UNWIND_MAPPED_FILES_H

#include "unwind/file_search.h"

/* Set the first two fields, and leave the rest zero. */
struct xp_mapped_files {
	const struct xp_processes *processes;
	struct xp_proc proc;
	XP_VECTOR(struct xp_mapped_file) items;
	XP_VECTOR(struct xp_held_file) held;
};

/* That process is one way to the mapping's file. */
void xp_mapped_files_note(struct xp_mapped_files *files, uint32_t pid, const struct xp_mapping *mapping);
/* Hold a file that has just been mapped and noted, if that can be of use. It takes over fd, which is the file or -1. */
void xp_mapped_file_hold(struct xp_mapped_files *files, uint32_t number, int fd);
/* Returns a new descriptor, or -1. */
int xp_mapped_file_open(struct xp_mapped_files *files, uint32_t number);
/* How often it has been opened. When that grows, one who failed may try again. */
uint32_t xp_mapped_file_nr_opens(const struct xp_mapped_files *files, uint32_t number);
/* Its symbols are safe, so it need not be held again. */
void xp_mapped_file_is_read(struct xp_mapped_files *files, uint32_t number);
/* After each collection of samples: close those that have been held long enough, or all. */
void xp_mapped_files_release(struct xp_mapped_files *files, bool all);
/* After xp_processes_forget_before(). */
void xp_mapped_files_renumber(struct xp_mapped_files *files);
void xp_mapped_files_free(struct xp_mapped_files *files);

#endif
