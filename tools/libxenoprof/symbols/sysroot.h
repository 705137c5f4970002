/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Every image is opened here, within a sysroot: a directory that stands for "/", and that no path leads out of. */
#ifndef XP_SYMBOLS_SYSROOT_H
#define XP_SYMBOLS_SYSROOT_H

#include "base/base.h"

/* A sysroot of NULL is the whole file system. */
struct xp_sysroot;

/* The directory is looked up within outer. *sysroot is NULL if it confines nothing. */
bool xp_sysroot_open(const struct xp_sysroot *outer, const char *directory, struct xp_sysroot **sysroot,
		     struct xp_error *error);
/* Takes over the descriptor of a directory. NULL if out of memory. */
struct xp_sysroot *xp_sysroot_adopt(int fd);
void xp_sysroot_close(struct xp_sysroot *sysroot);
/* Returns a descriptor of a regular file, or -1. */
int xp_image_open(const struct xp_sysroot *sysroot, const char *path, struct xp_error *error);
/* Where a program outside the sysroot finds that file. The caller frees it. NULL if it cannot be opened. */
char *xp_image_real_path(const struct xp_sysroot *sysroot, const char *path);
/* A file at the top of a sysroot that has this build-id, after the first skip of them; or NULL. */
const char *xp_sysroot_find(struct xp_sysroot *sysroot, const char *build_id, size_t skip);
/* Append the names that a directory has, if it can be read. */
void xp_sysroot_list(const struct xp_sysroot *sysroot, const char *directory, struct xp_paths *names);
/* Look below a directory for a file of this name, or for the module of this name. */
bool xp_search_tree(const struct xp_sysroot *sysroot, const char *directory, const char *name, char found[PATH_MAX]);
bool xp_is_module_file(const char *path, const char *module);

#endif
