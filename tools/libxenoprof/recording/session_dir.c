// SPDX-License-Identifier: GPL-2.0-or-later
/* Lists, names, removes and saves the recordings of a session directory. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "recording/session_dir.h"

#define PROFILES "samples"
#define CURRENT_NAME "current"
#define CURRENT_PROFILE PROFILES "/" CURRENT_NAME

static int is_named_as_recording(const struct dirent *entry)
{
	return !fnmatch("[0-9][0-9][0-9][0-9][0-9][0-9]*.data", entry->d_name, 0);
}

static bool add_paths(const char *directory, struct dirent *const *entries, int count, struct xp_paths *paths,
		      struct xp_error *error)
{
	char path[PATH_MAX];

	for (int i = 0; i < count; i++) {
		if (!xp_join_path(path, directory, entries[i]->d_name, error))
			return false;
		if (!xp_paths_add(paths, path, error))
			return false;
	}
	return true;
}

/* A profile that is not there has no recordings. */
static bool list_profile(const char *directory, struct xp_paths *paths, struct xp_error *error)
{
	struct dirent **entries;
	const int count = scandir(directory, &entries, is_named_as_recording, versionsort);

	if (count < 0 && errno == ENOENT)
		return true;
	if (count < 0)
		return xp_fail_errno(error, "cannot read %s: %s", directory, strerror(errno));

	const bool ok = add_paths(directory, entries, count, paths, error);

	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	return ok;
}

bool xp_find_profile(const char *directory, char profile[PATH_MAX], struct xp_error *error)
{
	if (!xp_join_path(profile, directory, CURRENT_PROFILE, error))
		return false;
	if (!xp_is_directory(profile))
		snprintf(profile, PATH_MAX, "%s", directory);
	return true;
}

bool xp_list_profile(const char *directory, struct xp_paths *paths, struct xp_error *error)
{
	char profile[PATH_MAX];

	return xp_find_profile(directory, profile, error) && list_profile(profile, paths, error);
}

bool xp_has_oprofile_files(const char *directory)
{
	char profile[PATH_MAX];

	if (!xp_find_profile(directory, profile, NULL))
		return false;
	return xp_has_entry(profile, "{root}") || xp_has_entry(profile, "{kern}");
}

/* The number in the name of a profile's newest recording, or 0 if it has none. */
static bool find_last_number(const char *directory, unsigned long *number, struct xp_error *error)
{
	struct xp_paths paths = {0};
	const bool ok = list_profile(directory, &paths, error);

	*number = 0;
	if (paths.names.count)
		*number = strtoul(xp_basename(paths.names.items[paths.names.count - 1]), NULL, 10);
	xp_paths_free(&paths);
	return ok;
}

bool xp_next_recording(const char *session_dir, char path[PATH_MAX], struct xp_error *error)
{
	char current[PATH_MAX];
	char name[32];
	unsigned long last;

	if (!xp_join_path(current, session_dir, CURRENT_PROFILE, error))
		return false;
	if (!xp_make_directories(current, error))
		return false;
	if (!find_last_number(current, &last, error))
		return false;
	snprintf(name, sizeof(name), "%06lu.data", last + 1);
	return xp_join_path(path, current, name, error);
}

static bool remove_recordings(const char *directory, struct xp_error *error)
{
	struct xp_paths paths = {0};
	bool ok = false;

	if (!list_profile(directory, &paths, error))
		goto out;
	xp_each (path, &paths.names) {
		if (unlink(*path)) {
			(void)xp_fail_errno(error, "cannot remove %s: %s", *path, strerror(errno));
			goto out;
		}
	}
	ok = true;
out:
	xp_paths_free(&paths);
	return ok;
}

/* OProfile itself may have used this directory before. */
static bool remove_oprofile_files(const char *directory, struct xp_error *error)
{
	static const char *const trees[] = {"{root}", "{kern}", "stats"};
	char path[PATH_MAX];

	for (size_t i = 0; i < XP_COUNT(trees); i++) {
		if (!xp_join_path(path, directory, trees[i], error))
			return false;
		if (!xp_remove_tree(path, error))
			return false;
	}
	return true;
}

bool xp_session_reset(const char *session_dir, struct xp_error *error)
{
	char current[PATH_MAX];

	if (!xp_join_path(current, session_dir, CURRENT_PROFILE, error))
		return false;
	if (!remove_recordings(current, error))
		return false;
	return remove_oprofile_files(current, error);
}

bool xp_session_save(const char *session_dir, const char *name, struct xp_error *error)
{
	char current[PATH_MAX];
	char profiles[PATH_MAX];
	char saved[PATH_MAX];

	if (!*name || strchr(name, '/') || !strcmp(name, CURRENT_NAME))
		return xp_fail(error, XP_ERROR_INVALID,
			       "'%s' cannot name a saved profile; use a plain name with no directory part", name);
	if (!xp_join_path(current, session_dir, CURRENT_PROFILE, error))
		return false;
	if (!xp_join_path(profiles, session_dir, PROFILES, error))
		return false;
	if (!xp_join_path(saved, profiles, name, error))
		return false;

	if (!access(saved, F_OK))
		return xp_fail(error, XP_ERROR_BUSY, "%s is there already; choose another name", saved);
	/* With no current profile there is nothing to save, which is no error. */
	if (rename(current, saved) && errno != ENOENT)
		return xp_fail_errno(error, "cannot save the profile as %s: %s", saved, strerror(errno));
	return true;
}
