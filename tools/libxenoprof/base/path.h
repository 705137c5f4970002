/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Paths and directories. */
#ifndef XP_BASE_PATH_H
#define XP_BASE_PATH_H

#include "base/vector.h"

/* A list of paths, which it owns. */
struct xp_paths {
	XP_VECTOR(char *) names;
};

bool xp_paths_add(struct xp_paths *paths, const char *path, struct xp_error *error);
void xp_paths_free(struct xp_paths *paths);

const char *xp_basename(const char *path);
/* "DIRECTORY/NAME"; false if that is too long. */
bool xp_join_path(char path[PATH_MAX], const char *directory, const char *name, struct xp_error *error);
/* Like mkdir -p. */
bool xp_make_directories(const char *path, struct xp_error *error);
/* Remove a directory with all that is in it, following no link. One that is not there is no error. */
bool xp_remove_tree(const char *path, struct xp_error *error);

#endif
