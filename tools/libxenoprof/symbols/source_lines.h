/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an address to a line of source, and to the functions that are inlined there, by DWARF. */
#ifndef XP_SYMBOLS_SOURCE_LINES_H
#define XP_SYMBOLS_SOURCE_LINES_H

#include "symbols/sysroot.h"

/* A place in the source. file is NULL if it is not known. */
struct xp_source_line {
	const char *file;
	unsigned int line;
};

/* A function that is inlined, and where it is called. */
struct xp_inlined_call {
	const char *name; /* or NULL */
	struct xp_source_line from;
};

struct xp_source_lines;

/* NULL if the file has none. All texts last until it is closed, and linked is an address in the file. */
struct xp_source_lines *xp_source_lines_open(struct xp_sysroot *sysroot, const char *path);
struct xp_source_line xp_find_source_line(struct xp_source_lines *lines, uint64_t linked);
/* Where the compiler ran, which is what a relative path starts from; or NULL. */
const char *xp_source_directory(struct xp_source_lines *lines, uint64_t linked);
/* Fills in the calls, innermost first, and returns how many there are. Beyond most, the innermost are left out. */
unsigned int xp_inlined_calls(struct xp_source_lines *lines, uint64_t linked, struct xp_inlined_call *calls,
			      unsigned int most);
/* Where a module's function lies among its lines. False unless exactly one has that name. */
bool xp_source_lines_place(struct xp_source_lines *lines, const char *function, uint64_t *linked);
void xp_source_lines_close(struct xp_source_lines *lines);

#endif
