/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Source files, found by the paths that DWARF has for them, and read as safe text. */
#ifndef XP_ANALYSIS_SOURCES_H
#define XP_ANALYSIS_SOURCES_H

#include "symbols/sysroot.h"

/* One source file. */
struct xp_source_file {
	char *path;		  /* where it was found; or NULL */
	struct xp_buffer text;	  /* each line ends with a NUL, and has no tab */
	XP_VECTOR(size_t) starts; /* of its lines, in that */
	bool is_too_large;
};

/* One that is all zero is empty, and has no directory. */
struct xp_sources {
	struct xp_sysroot *symfs;
	struct xp_paths directories;
	struct xp_interner paths;		/* as DWARF has them */
	XP_VECTOR(struct xp_source_file) files; /* as numbered by those */
};

/* The directories end with NULL, and may be NULL. They must be there: within symfs, unless that is NULL. */
bool xp_sources_open(struct xp_sources *sources, const char *symfs, const char *const *directories,
		     struct xp_error *error);
/*
 * Returns the file's number, or XP_NONE if out of memory. A new one is looked for in the directories, by as much of its
 * path as possible; and then at its own path, within the sysroot of its image.
 */
uint32_t xp_sources_add(struct xp_sources *sources, const char *path, const struct xp_sysroot *sysroot);
/* Lines count from 1. NULL if the file was not found, or is shorter. */
const char *xp_sources_line(const struct xp_sources *sources, uint32_t file, unsigned int line);
/* Why that gave NULL. */
struct xp_raw_notice xp_missing_source_notice(const struct xp_sources *sources, uint32_t file, const char *path);
void xp_sources_free(struct xp_sources *sources);

#endif
