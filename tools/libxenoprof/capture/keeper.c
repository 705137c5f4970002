// SPDX-License-Identifier: GPL-2.0-or-later
/* Numbers the files of a series, and keeps them within their bounds. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#include "base/destination.h"
#include "base/outfile.h"
#include "capture/keeper.h"
#include "capture/poll_set.h"
#include "recording/format.h"
#include "recording/reader.h"
#include "recording/series.h"

#define LEFTOVER ".[0-9][0-9][0-9][0-9][0-9]*[0-9].new-??????"

enum { CLAIM_TRIES = 8, LONGEST_PAUSE_US = 5000 };

static bool path_of(const struct xp_keeper *keeper, uint64_t number, char path[PATH_MAX], struct xp_error *error)
{
	return xp_series_path(keeper->base, (struct xp_series_name){.number = number}, path, error);
}

/* Sets errno. */
static bool find_size(const struct xp_keeper *keeper, uint64_t number, uint64_t *size)
{
	char path[PATH_MAX];
	struct stat status;

	if (!path_of(keeper, number, path, NULL) || lstat(path, &status))
		return false;
	*size = (uint64_t)status.st_size;
	return true;
}

void xp_keeper_add_finished(struct xp_keeper *keeper, uint64_t number)
{
	uint64_t size;

	if ((!keeper->bounds.files && !keeper->bounds.bytes) || !find_size(keeper, number, &size))
		return;

	struct xp_kept_file *file = xp_push(&keeper->files);

	if (!file)
		return;
	*file = (struct xp_kept_file){.number = number, .size = size};
	keeper->bytes += size;
}

static bool is_own(const struct xp_keeper *keeper, const struct xp_series_name *name)
{
	return !*name->suffix && xp_series_kinship(keeper->base, name->number) == XP_OWN_FILE;
}

/*
 * Of names with consecutive numbers. To look into each would delay the start, so those before one of our own are
 * counted as ours too. Each is looked into before it is removed.
 */
static void take_over(struct xp_keeper *keeper, const struct xp_series_name *names, size_t count)
{
	size_t nr_own = count;

	while (nr_own && !is_own(keeper, &names[nr_own - 1]))
		nr_own--;
	for (size_t i = 0; i < count; i++) {
		if (i < nr_own && !*names[i].suffix)
			xp_keeper_add_finished(keeper, names[i].number);
		if (i < nr_own || xp_is_padded_number(names[i].number))
			keeper->last_number = names[i].number;
	}
}

/* A file that never got its name: release 0.1 left one when it was killed, and on NFS a crash of the host does. */
static void remove_leftovers(const char *base)
{
	const char *name = xp_basename(base);
	struct xp_paths entries = {0};
	char directory[PATH_MAX];

	xp_dirname(directory, base);
	xp_list_directory(directory, &entries, NULL);
	xp_each (entry, &entries.names) {
		char path[PATH_MAX];

		if (strncmp(*entry, name, strlen(name)) != 0 || fnmatch(LEFTOVER, *entry + strlen(name), 0) != 0)
			continue;
		if (xp_join_path(path, directory, *entry, NULL) && xp_file_is_recording(path) &&
		    !xp_file_is_in_use(path))
			unlink(path);
	}
	xp_paths_free(&entries);
}

static bool check_base(const char *base, struct xp_error *error)
{
	struct xp_destination destination;

	if (!xp_find_destination(base, &destination, error))
		return false;
	if (base[strlen(base) - 1] == '/' || (xp_is_written_through(&destination) && !xp_is_directory(base)))
		return xp_fail(
			error, XP_ERROR_INVALID,
			"a series is many files, so it cannot go to %s; give a name that numbers can be added to",
			base);
	return true;
}

static bool fail_in_use(const struct xp_keeper *keeper, struct xp_error *error)
{
	return xp_fail(error, XP_ERROR_BUSY,
		       "the series %s is being written by another process, and was left alone. Name another, or end "
		       "that process.",
		       keeper->base);
}

/*
 * A directory takes only shared locks. So each recorder sets its own, looks for another's, and lets go if it finds one.
 * A file system that has no locks refuses nobody.
 */
static bool try_lock_byte(int directory, off_t byte)
{
	struct flock own = {.l_type = F_RDLCK, .l_start = byte, .l_len = 1};
	struct flock other = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};

	if (fcntl(directory, F_OFD_SETLK, &own) || fcntl(directory, F_OFD_GETLK, &other) || other.l_type == F_UNLCK)
		return true;
	own.l_type = F_UNLCK;
	fcntl(directory, F_OFD_SETLK, &own);
	return false;
}

/*
 * The files' own locks cannot guard a series, since files come and go while another recorder looks at them. So the lock
 * is on the directory, at a byte that the name chooses, and leaves nothing behind.
 */
static bool claim_series(struct xp_keeper *keeper, struct xp_error *error)
{
	const char *name = xp_basename(keeper->base);
	char path[PATH_MAX];

	xp_dirname(path, keeper->base);
	keeper->directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (keeper->directory < 0)
		return xp_fail_errno(error, "cannot read %s: %s", path, strerror(errno));

	/* Two that start together may each find the other. Pauses of chance lengths let one of them win. */
	for (int nr_tries = 0; nr_tries < CLAIM_TRIES; nr_tries++) {
		if (try_lock_byte(keeper->directory, xp_crc(name, strlen(name))))
			return true;
		usleep((useconds_t)(xp_monotonic_ns() % LONGEST_PAUSE_US));
	}
	return fail_in_use(keeper, error);
}

bool xp_keeper_open(struct xp_keeper *keeper, const char *base, struct xp_series_bounds bounds, struct xp_error *error)
{
	struct xp_series_names names = {0};
	char last[PATH_MAX];

	if (!check_base(base, error))
		return false;
	*keeper = (struct xp_keeper){.base = xp_strdup(base), .directory = -1, .bounds = bounds};
	if (!keeper->base)
		return xp_no_memory(error);
	if (!claim_series(keeper, error))
		return false;

	const bool is_listed = xp_series_list(base, &names, error);

	for (size_t first = 0; is_listed && first < names.all.count;) {
		const size_t count = xp_series_run_length(&names, first);

		take_over(keeper, &names.all.items[first], count);
		first += count;
	}
	free(names.all.items);
	if (!is_listed || !path_of(keeper, keeper->last_number, last, error))
		return false;
	/* NFS shows other hosts a file's lock, but not a directory's. */
	if (xp_file_is_in_use(last))
		return fail_in_use(keeper, error);
	remove_leftovers(base);
	return true;
}

bool xp_keeper_next(struct xp_keeper *keeper, char path[PATH_MAX], struct xp_error *error)
{
	uint64_t size;

	do
		keeper->last_number++;
	while (find_size(keeper, keeper->last_number, &size));
	return path_of(keeper, keeper->last_number, path, error);
}

static bool is_beyond_bounds(const struct xp_keeper *keeper, uint64_t nr_files, uint64_t open_bytes)
{
	if (keeper->bounds.files && nr_files > keeper->bounds.files)
		return true;
	return keeper->bounds.bytes && keeper->bytes + open_bytes > keeper->bounds.bytes;
}

/* So that a file which somebody else has taken away does not cost another its place. */
static void forget_missing_files(struct xp_keeper *keeper)
{
	size_t nr_kept = 0;

	keeper->bytes = 0;
	xp_each (file, &keeper->files) {
		if (!find_size(keeper, file->number, &file->size))
			continue;
		keeper->bytes += file->size;
		keeper->files.items[nr_kept++] = *file;
	}
	keeper->files.count = nr_kept;
}

static bool remove_if_own(const struct xp_keeper *keeper, uint64_t number, struct xp_error *error)
{
	char path[PATH_MAX];

	if (!path_of(keeper, number, path, error))
		return false;
	if (xp_series_kinship(keeper->base, number) != XP_OWN_FILE || xp_file_is_in_use(path))
		return true;
	if (unlink(path) && errno != ENOENT)
		return xp_fail_errno(error, "cannot remove %s: %s", path, strerror(errno));
	return true;
}

bool xp_keeper_prune(struct xp_keeper *keeper, uint64_t open_files, uint64_t open_bytes, struct xp_error *error)
{
	size_t nr_gone = 0;
	bool ok = true;

	if (!keeper->files.count || !is_beyond_bounds(keeper, keeper->files.count + open_files, open_bytes))
		return true;
	forget_missing_files(keeper);

	struct xp_kept_file *files = keeper->files.items;
	const size_t count = keeper->files.count;

	for (; ok && nr_gone < count && is_beyond_bounds(keeper, count - nr_gone + open_files, open_bytes); nr_gone++) {
		ok = remove_if_own(keeper, files[nr_gone].number, error);
		keeper->bytes -= files[nr_gone].size;
	}
	keeper->files.count -= nr_gone;
	memmove(files, files + nr_gone, keeper->files.count * sizeof(*files));
	return ok;
}

void xp_keeper_close(struct xp_keeper *keeper)
{
	if (keeper->base)
		xp_close_fd(keeper->directory);
	free(keeper->base);
	free(keeper->files.items);
	*keeper = (struct xp_keeper){0};
}
