// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the sample files of a profile. */
#include <errno.h>
#include <fts.h>
#include <unistd.h>

#include "oprofile/legacy/directory.h"
#include "oprofile/legacy/file_name.h"
#include "recording/session_dir.h"

/* OProfile kept the code of JIT compilers among the sample files, in ELF files with this in their names. */
#define JIT_SUFFIX ".jo"

static bool has_entry(const char *directory, const char *name)
{
	char path[PATH_MAX];

	if (!xp_join_path(path, directory, name, NULL))
		return false;
	return access(path, F_OK) == 0;
}

static void find_top(const char *input, char top[PATH_MAX])
{
	snprintf(top, PATH_MAX, "%s%s", input, has_entry(input, "samples/current") ? "/samples/current" : "");
}

static bool has_recordings(const char *input)
{
	struct xp_paths paths = {0};
	const bool found = xp_find_recordings(input, &paths, NULL);

	xp_paths_free(&paths);
	return found;
}

bool xp_is_legacy_profile(const char *input)
{
	char top[PATH_MAX];

	find_top(input, top);
	if (!has_entry(top, "{root}") && !has_entry(top, "{kern}"))
		return false;
	/* If our own recordings are there too, they are the newer. */
	return !has_recordings(input);
}

/* A file's name begins with its event. */
static int compare_paths(const void *left, const void *right)
{
	const char *a = *(char *const *)left;
	const char *b = *(char *const *)right;
	const int order = strverscmp(xp_basename(a), xp_basename(b));

	return order ? order : strcmp(a, b);
}

static bool is_sample_file(const FTSENT *entry, const char *top)
{
	if (entry->fts_info != FTS_F || strstr(entry->fts_name, JIT_SUFFIX))
		return false;
	return strstr(entry->fts_path + strlen(top), XP_LEGACY_IMAGE_MARK) != NULL;
}

static bool fail_to_read(const char *path, int cause, struct xp_error *error)
{
	return xp_fail(error, xp_errno_code(cause), "cannot read %s: %s", path, strerror(cause));
}

static bool list_tree(FTS *tree, const char *top, struct xp_paths *paths, struct xp_error *error)
{
	for (const FTSENT *entry = fts_read(tree); entry; entry = fts_read(tree)) {
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			return fail_to_read(entry->fts_path, entry->fts_errno, error);
		if (is_sample_file(entry, top) && !xp_paths_add(paths, entry->fts_path, error))
			return false;
	}
	/* At the end of the tree, fts_read() clears errno. */
	if (errno)
		return fail_to_read(top, errno, error);
	return true;
}

bool xp_list_legacy_files(const char *input, char top[PATH_MAX], struct xp_paths *paths, struct xp_error *error)
{
	find_top(input, top);

	FTS *tree = fts_open((char *const[]){top, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);

	if (!tree)
		return fail_to_read(top, errno, error);

	const bool ok = list_tree(tree, top, paths, error);

	fts_close(tree);
	xp_sort(&paths->names, compare_paths);
	return ok;
}
