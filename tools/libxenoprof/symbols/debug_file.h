/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Separate debug files. Each function returns a descriptor and fills in found, or returns -1. */
#ifndef XP_SYMBOLS_DEBUG_FILE_H
#define XP_SYMBOLS_DEBUG_FILE_H

#include "symbols/symtab.h"
#include "symbols/sysroot.h"

int xp_open_by_build_id(struct xp_sysroot *sysroot, const char *build_id, char found[PATH_MAX]);
/* The debug file of a table's image, which is open, unless that has line tables itself. */
int xp_open_debug_file(struct xp_sysroot *sysroot, const struct xp_symtab *table, int image, char found[PATH_MAX]);

#endif
