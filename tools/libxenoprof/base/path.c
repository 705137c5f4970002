// SPDX-License-Identifier: GPL-2.0-or-later
/* Paths and directories. */
#include <errno.h>
#include <ftw.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"

enum { OPEN_DIRECTORIES = 16 };

bool xp_paths_add(struct xp_paths *paths, const char *path, struct xp_error *error)
{
	char *copy = xp_strdup(path);
	char **slot = copy ? xp_push(&paths->names) : NULL;

	if (!slot) {
		free(copy);
		return xp_no_memory(error);
	}
	*slot = copy;
	return true;
}

void xp_paths_free(struct xp_paths *paths)
{
	xp_each (name, &paths->names)
		free(*name);
	free(paths->names.items);
	*paths = (struct xp_paths){0};
}

const char *xp_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 : path;
}

bool xp_join_path(char path[PATH_MAX], const char *directory, const char *name, struct xp_error *error)
{
	if (snprintf(path, PATH_MAX, "%s/%s", directory, name) >= PATH_MAX)
		return xp_fail(error, XP_ERROR_LIMIT, "the path %.200s... is too long", directory);
	return true;
}

bool xp_make_directories(const char *path, struct xp_error *error)
{
	char part[PATH_MAX];

	if (!xp_join_path(part, path, "", error))
		return false;
	for (char *slash = strchr(part + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = 0;
		if (mkdir(part, 0755) && errno != EEXIST)
			return xp_fail_errno(error, "cannot create the directory %s: %s", part, strerror(errno));
		*slash = '/';
	}
	return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status;
	(void)kind;
	(void)place;
	return remove(path);
}

bool xp_remove_tree(const char *path, struct xp_error *error)
{
	if (nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) && errno != ENOENT)
		return xp_fail_errno(error, "cannot remove %s: %s", path, strerror(errno));
	return true;
}
