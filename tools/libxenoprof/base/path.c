// SPDX-License-Identifier: GPL-2.0-or-later
/* Paths and directories. */
#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <unistd.h>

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

void xp_dirname(char directory[PATH_MAX], const char *path)
{
	const int length = (int)(xp_basename(path) - path);

	if (length)
		snprintf(directory, PATH_MAX, "%.*s", MAX(length - 1, 1), path);
	else
		snprintf(directory, PATH_MAX, ".");
}

bool xp_is_directory(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool xp_has_entry(const char *directory, const char *name)
{
	char path[PATH_MAX];

	return xp_join_path(path, directory, name, NULL) && !access(path, F_OK);
}

static int compare_versions(const void *a, const void *b)
{
	return strverscmp(*(char *const *)a, *(char *const *)b);
}

bool xp_list_directory(const char *directory, struct xp_paths *names, struct xp_error *error)
{
	DIR *list = opendir(directory);
	bool ok = true;

	if (!list)
		return xp_fail_errno(error, "cannot read %s: %s", directory, strerror(errno));
	for (const struct dirent *entry = readdir(list); ok && entry; entry = readdir(list))
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			ok = xp_paths_add(names, entry->d_name, error);
	closedir(list);
	xp_sort(&names->names, compare_versions);
	return ok;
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

bool xp_make_place(const char *top, const char *name, char place[PATH_MAX], struct xp_error *error)
{
	char parts[PATH_MAX];
	char parent[PATH_MAX];
	char *end = stpcpy(place, top);
	const char *top_end = end;

	if (strlen(top) + strlen(name) + sizeof("/") > PATH_MAX)
		return xp_fail(error, XP_ERROR_LIMIT, "the path %.200s... is too long", name);
	snprintf(parts, sizeof(parts), "%s", name);
	for (char *rest = parts; rest;) {
		const char *part = strsep(&rest, "/");

		if (!strcmp(part, "..")) {
			if (end > top_end)
				end = strrchr(place, '/');
			*end = 0;
		} else if (*part && strcmp(part, ".") != 0) {
			end = stpcpy(end, "/");
			end = stpcpy(end, part);
		}
	}
	if (end == top_end)
		return xp_fail(error, XP_ERROR_BAD_DATA, "'%.200s' cannot name a file", name);
	xp_dirname(parent, place);
	return xp_make_directories(parent, error);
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

bool xp_path_of_descriptor(int fd, char path[PATH_MAX])
{
	char link[sizeof(XP_DESCRIPTOR_PATH "2147483647")];

	snprintf(link, sizeof(link), XP_DESCRIPTOR_PATH "%d", fd);

	const ssize_t length = readlink(link, path, PATH_MAX - 1);

	if (length <= 0)
		return false;
	path[length] = '\0';
	return true;
}
