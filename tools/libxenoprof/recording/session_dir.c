// SPDX-License-Identifier: GPL-2.0-or-later
/* A session directory: samples/PROFILE/NNNNNN.data, a recording for each run of the daemon. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/recording.h"

#define CURRENT "samples/current"

static bool is_directory(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static int is_recording(const struct dirent *entry)
{
	return !fnmatch("[0-9][0-9][0-9][0-9][0-9][0-9]*.data", entry->d_name, 0);
}

static bool list_profile(const char *directory, struct xp_paths *paths, struct xp_error *error)
{
	struct dirent **entries = NULL;
	const int count = scandir(directory, &entries, is_recording, versionsort);
	bool ok = count >= 0 || errno == ENOENT ||
		  xp_fail(error, XP_ERROR_TODO, "cannot read %s: %s", directory, strerror(errno));
	char path[PATH_MAX];

	for (int i = 0; i < count; i++) {
		ok = ok && xp_join_path(path, directory, entries[i]->d_name, error) && xp_paths_add(paths, path, error);
		free(entries[i]);
	}
	free(entries);
	return ok;
}

bool xp_find_recordings(const char *input, struct xp_paths *paths, struct xp_error *error)
{
	const size_t before = paths->names.count;
	char current[PATH_MAX];

	if (access(input, F_OK) && errno == ENOENT)
		return xp_fail(error, XP_ERROR_TODO,
			       "there is no recording at %s. Make one with 'xenoprof record' or 'opcontrol --start', "
			       "or name another.",
			       input);
	if (!is_directory(input))
		return xp_paths_add(paths, input, error);
	if (!xp_join_path(current, input, CURRENT, error) ||
	    !list_profile(is_directory(current) ? current : input, paths, error))
		return false;
	return paths->names.count > before ||
	       xp_fail(error, XP_ERROR_TODO,
		       "%s holds no recording. Make one with 'opcontrol --start' and 'opcontrol --stop'.", input);
}

bool xp_next_recording(const char *session_dir, char path[PATH_MAX], struct xp_error *error)
{
	struct xp_paths paths = {0};
	char current[PATH_MAX], name[32];
	const bool ok = xp_join_path(current, session_dir, CURRENT, error) && xp_make_directories(current, error) &&
			list_profile(current, &paths, error);
	const unsigned long last =
		ok && paths.names.count ? strtoul(xp_basename(paths.names.items[paths.names.count - 1]), NULL, 10) : 0;

	xp_paths_free(&paths);
	snprintf(name, sizeof(name), "%06lu.data", last + 1);
	return ok && xp_join_path(path, current, name, error);
}

bool xp_session_reset(const char *session_dir, struct xp_error *error)
{
	struct xp_paths paths = {0};
	char current[PATH_MAX];
	bool ok = xp_join_path(current, session_dir, CURRENT, error) && list_profile(current, &paths, error);

	xp_each (name, &paths.names)
		if (ok && unlink(*name))
			ok = xp_fail(error, XP_ERROR_TODO, "cannot remove %s: %s", *name, strerror(errno));
	xp_paths_free(&paths);

	/* What OProfile itself has left there. */
	for (const char *const *name = (const char *const[]){"{root}", "{kern}", "stats", NULL}; ok && *name; name++) {
		char tree[PATH_MAX];

		ok = xp_join_path(tree, current, *name, error) && xp_remove_tree(tree, error);
	}
	return ok;
}

bool xp_session_save(const char *session_dir, const char *name, struct xp_error *error)
{
	char samples[PATH_MAX], current[PATH_MAX], saved[PATH_MAX];

	if (!*name || strchr(name, '/') || !strcmp(name, "current"))
		return xp_fail(error, XP_ERROR_TODO,
			       "'%s' cannot name a saved profile; use a plain name with no directory part", name);
	if (!xp_join_path(current, session_dir, CURRENT, error) ||
	    !xp_join_path(samples, session_dir, "samples", error) || !xp_join_path(saved, samples, name, error))
		return false;
	if (!access(saved, F_OK))
		return xp_fail(error, XP_ERROR_TODO, "%s is there already; choose another name", saved);
	return !rename(current, saved) || errno == ENOENT ||
	       xp_fail(error, XP_ERROR_TODO, "cannot save the profile as %s: %s", saved, strerror(errno));
}
