/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Separate debug files. Each function returns a descriptor and fills in found, or returns -1.
 *
 * During a search (symbols/search.h) the file may lie outside the sysroot. xp_image_open_unpacked() opens it even so.
 */
#ifndef XP_SYMBOLS_DEBUG_FILE_H
#define XP_SYMBOLS_DEBUG_FILE_H

#include "symbols/symtab.h"
#include "symbols/sysroot.h"

/* The file of that build that has most to offer: its debug file, or else the image. */
int xp_open_by_build_id(struct xp_sysroot *sysroot, const char *build_id, char found[PATH_MAX]);
/* One that has the code. */
int xp_open_executable(struct xp_sysroot *sysroot, const char *build_id, char found[PATH_MAX]);

/* What is wanted of Xen's file or a kernel's. */
enum xp_boot_need { XP_BOOT_LINES, XP_BOOT_CODE };

/* One of those, in the folders where packages put them under their own names. Debian's Xen has no link by build-id. */
int xp_open_boot_image(struct xp_sysroot *sysroot, const char *build_id, enum xp_boot_need need, char found[PATH_MAX]);
/* Whether an open ELF file has line tables. */
bool xp_has_source_lines(int fd);
/* The debug file of a table's image, which is open, unless that has line tables itself. */
int xp_open_debug_file(struct xp_sysroot *sysroot, const struct xp_symtab *table, int image, char found[PATH_MAX]);

#endif
