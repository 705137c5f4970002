// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the sample files of a profile. */
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "oprofile/legacy/directory.h"
#include "oprofile/legacy/file_name.h"
#include "recording/session_dir.h"

/* OProfile kept the code of JIT compilers among the sample files, in ELF files with this in their names. */
#define JIT_SUFFIX ".jo"

/* A file's name begins with its event. */
static int compare_paths(const void *left, const void *right)
{
	const char *a = *(char *const *)left;
	const char *b = *(char *const *)right;
	const int order = strverscmp(xp_basename(a), xp_basename(b));

	return order ? order : strcmp(a, b);
}

/* A walk through a tree that follows no link below its top. fts_open() would crash if it could not allocate. */
struct walk {
	const char *top;
	struct xp_paths directories; /* those that have been found, whether or not they have been read */
	struct xp_paths *files;
};

static bool is_sample_file(const char *path, const char *top)
{
	return strstr(path + strlen(top), XP_LEGACY_IMAGE_MARK) && !strstr(xp_basename(path), JIT_SUFFIX);
}

static bool add_entry(struct walk *walk, const char *directory, const char *name, struct xp_error *error)
{
	const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
	char path[PATH_MAX];
	struct stat status;

	if (!strcmp(name, ".") || !strcmp(name, ".."))
		return true;
	if (snprintf(path, sizeof(path), "%s%s%s", directory, slash, name) >= PATH_MAX || lstat(path, &status) != 0)
		return true;
	if (S_ISDIR(status.st_mode))
		return xp_paths_add(&walk->directories, path, error);
	if (S_ISREG(status.st_mode) && is_sample_file(path, walk->top))
		return xp_paths_add(walk->files, path, error);
	return true;
}

static bool read_directory(struct walk *walk, const char *path, struct xp_error *error)
{
	DIR *directory = opendir(path);
	bool ok = true;

	/* A session that is not there has no samples. */
	if (!directory && (errno == ENOENT || errno == ENOTDIR))
		return true;
	if (!directory)
		return xp_fail_errno(error, "cannot read %s: %s", path, strerror(errno));
	for (const struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
		ok = add_entry(walk, path, entry->d_name, error);
		if (!ok)
			break;
	}
	closedir(directory);
	return ok;
}

bool xp_list_legacy_files(const char *input, char top[PATH_MAX], struct xp_paths *paths, struct xp_error *error)
{
	struct walk walk = {.top = top, .files = paths};
	bool ok = false;

	if (!xp_find_profile(input, top, error))
		goto out;
	if (!xp_paths_add(&walk.directories, top, error))
		goto out;
	/* The list grows as it is read. */
	for (size_t i = 0; i < walk.directories.names.count; i++)
		if (!read_directory(&walk, walk.directories.names.items[i], error))
			goto out;
	xp_sort(&paths->names, compare_paths);
	ok = true;
out:
	xp_paths_free(&walk.directories);
	return ok;
}
