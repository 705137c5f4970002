/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Paths and directories. */
#ifndef XP_BASE_PATH_H
#define XP_BASE_PATH_H

#include <sys/stat.h>

#include "base/vector.h"

/* The name that stands for standard output, or for standard input. */
#define XP_STANDARD_STREAM "-"
/* With a number behind it, the path of an open descriptor. */
#define XP_DESCRIPTOR_PATH "/proc/self/fd/"

/* A list of paths, which it owns. */
struct xp_paths {
	XP_VECTOR(char *) names;
};

bool xp_paths_add(struct xp_paths *paths, const char *path, struct xp_error *error);
void xp_paths_free(struct xp_paths *paths);

const char *xp_basename(const char *path);
/* All that comes before that; "." if nothing does. */
void xp_dirname(char directory[PATH_MAX], const char *path);
bool xp_is_directory(const char *path);
/* Whether the directory has something of that name. */
bool xp_has_entry(const char *directory, const char *name);
/* Append the names that a directory has, but for "." and "..", in the order of versions. */
bool xp_list_directory(const char *directory, struct xp_paths *names, struct xp_error *error);
/* "DIRECTORY/NAME"; false if that is too long. */
bool xp_join_path(char path[PATH_MAX], const char *directory, const char *name, struct xp_error *error);
/* Like mkdir -p. */
bool xp_make_directories(const char *path, struct xp_error *error);
/* The path of a name below a top directory, with its parents made. The name may be hostile: ".." never leads out. */
bool xp_make_place(const char *top, const char *name, char place[PATH_MAX], struct xp_error *error);
/* Remove a directory with all that is in it, following no link. One that is not there is no error. */
bool xp_remove_tree(const char *path, struct xp_error *error);

static inline bool xp_is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* The path of the file that a descriptor has open. False if it cannot be told. */
bool xp_path_of_descriptor(int fd, char path[PATH_MAX]);

#endif
