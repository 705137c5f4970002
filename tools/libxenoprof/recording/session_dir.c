// SPDX-License-Identifier: GPL-2.0-or-later
/* A session directory: samples/PROFILE/NNNNNN.data, a recording for each run of the daemon. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "recording/recording.h"

#define CURRENT "samples/current"

enum { OPEN_DIRECTORIES = 16 };

bool xp_join_path(char path[PATH_MAX], const char *directory, const char *name, struct xp_error *error)
{
	return snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX ||
	       xp_fail(error, "the path %.200s... is too long", directory);
}

static bool is_directory(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool xp_paths_add(struct xp_paths *paths, const char *path, struct xp_error *error)
{
	char **slot = xp_push(&paths->names);

	return (slot && (*slot = strdup(path))) || xp_no_memory(error);
}

static int is_recording(const struct dirent *entry)
{
	return !fnmatch("[0-9][0-9][0-9][0-9][0-9][0-9]*.data", entry->d_name, 0);
}

static bool list_profile(const char *directory, struct xp_paths *paths, struct xp_error *error)
{
	struct dirent **entries = NULL;
	const int count = scandir(directory, &entries, is_recording, versionsort);
	bool ok = count >= 0 || errno == ENOENT || xp_fail(error, "cannot read %s: %s", directory, strerror(errno));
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
		return xp_fail(error,
			       "there is no recording at %s. Make one with 'xenoprof record' or 'opcontrol --start', "
			       "or name another.",
			       input);
	if (!is_directory(input))
		return xp_paths_add(paths, input, error);
	if (!xp_join_path(current, input, CURRENT, error) ||
	    !list_profile(is_directory(current) ? current : input, paths, error))
		return false;
	return paths->names.count > before ||
	       xp_fail(error, "%s holds no recording. Make one with 'opcontrol --start' and 'opcontrol --stop'.",
		       input);
}

void xp_paths_free(struct xp_paths *paths)
{
	xp_each (name, &paths->names)
		free(*name);
	free(paths->names.items);
	*paths = (struct xp_paths){0};
}

bool xp_make_directories(const char *path, struct xp_error *error)
{
	char part[PATH_MAX];

	if (!xp_join_path(part, path, "", error))
		return false;
	for (char *slash = part; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = 0;
		if (mkdir(part, 0755) && errno != EEXIST)
			return xp_fail(error, "cannot create the directory %s: %s", part, strerror(errno));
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
	return !nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) || errno == ENOENT ||
	       xp_fail(error, "cannot remove %s: %s", path, strerror(errno));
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
			ok = xp_fail(error, "cannot remove %s: %s", *name, strerror(errno));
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
		return xp_fail(error, "'%s' cannot name a saved profile; use a plain name with no directory part",
			       name);
	if (!xp_join_path(current, session_dir, CURRENT, error) ||
	    !xp_join_path(samples, session_dir, "samples", error) || !xp_join_path(saved, samples, name, error))
		return false;
	if (!access(saved, F_OK))
		return xp_fail(error, "%s is there already; choose another name", saved);
	return !rename(current, saved) || errno == ENOENT ||
	       xp_fail(error, "cannot save the profile as %s: %s", saved, strerror(errno));
}
