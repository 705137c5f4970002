/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From an address to a line of source, by DWARF's line tables. */
#ifndef XP_SYMBOLS_SOURCE_LINES_H
#define XP_SYMBOLS_SOURCE_LINES_H

#include "symbols/sysroot.h"

struct xp_source_lines;

/* NULL if the file has none. */
struct xp_source_lines *xp_source_lines_open(struct xp_sysroot *sysroot, const char *path);
/* The path of the source, or NULL. linked is an address in the file. */
const char *xp_source_line(struct xp_source_lines *lines, uint64_t linked, int *line);
/* Where a module's function lies among its lines. False unless exactly one has that name. */
bool xp_source_lines_place(struct xp_source_lines *lines, const char *function, uint64_t *linked);
void xp_source_lines_close(struct xp_source_lines *lines);

#endif
