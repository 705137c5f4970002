// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the sample files of a profile. */
#include <errno.h>
#include <fts.h>
#include <unistd.h>

#include "oprofile/legacy/legacy.h"

static bool has(const char *directory, const char *name)
{
	struct xp_error unused;
	char path[PATH_MAX];

	return xp_join_path(path, directory, name, &unused) && !access(path, F_OK);
}

static bool find_top(const char *input, char top[PATH_MAX])
{
	snprintf(top, PATH_MAX, "%s%s", input, has(input, "samples/current") ? "/samples/current" : "");
	return has(top, "{root}") || has(top, "{kern}");
}

/* Our own recordings in the same place are the newer. */
bool xp_is_legacy_profile(const char *input)
{
	struct xp_paths paths = {0};
	struct xp_error unused;
	char top[PATH_MAX];
	const bool legacy = find_top(input, top) && !xp_find_recordings(input, &paths, &unused);

	xp_paths_free(&paths);
	return legacy;
}

static int compare_paths(const void *left, const void *right)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;
	const int order = strverscmp(xp_basename(a), xp_basename(b));

	return order ? order : strcmp(a, b);
}

bool xp_list_legacy_files(const char *input, char top[PATH_MAX], struct xp_paths *paths, struct xp_error *error)
{
	find_top(input, top);

	FTS *tree = fts_open((char *const[]){top, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	bool ok = tree || xp_fail(error, XP_ERROR_TODO, "cannot read %s: %s", top, strerror(errno));

	for (const FTSENT *entry; ok && (entry = fts_read(tree));) {
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
			ok = xp_fail(error, XP_ERROR_TODO, "cannot read %s: %s", entry->fts_path,
				     strerror(entry->fts_errno));
		else if (entry->fts_info == FTS_F && strstr(entry->fts_path + strlen(top), "/{dep}/") &&
			 !strstr(entry->fts_name, ".jo"))
			ok = xp_paths_add(paths, entry->fts_path, error);
	}
	if (tree)
		fts_close(tree);
	xp_sort(&paths->names, compare_paths);
	return ok;
}
