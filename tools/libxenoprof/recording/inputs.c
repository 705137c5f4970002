// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds out what each file or directory is, and lists its parts. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/outfile.h"
#include "recording/input_item.h"
#include "recording/packed.h"
#include "recording/session_dir.h"

/* Of packed files within packed files. */
enum { MAX_NESTING = 4 };

/* A copy that lasts as long as the inputs. NULL if out of memory. */
static const char *keep(struct xp_inputs *inputs, const char *text)
{
	if (!xp_paths_add(&inputs->strings, text, NULL))
		return NULL;
	return inputs->strings.names.items[inputs->strings.names.count - 1];
}

static bool add_part(struct xp_inputs *inputs, const struct xp_input_item *item, const struct stat *status,
		     bool is_legacy, struct xp_error *error)
{
	struct xp_part *part = xp_push(&inputs->parts);

	if (!part)
		return xp_no_memory(error);
	*part = (struct xp_part){
		.recording = {.path = keep(inputs, item->path), .name = keep(inputs, item->name)},
		.root = item->root ? keep(inputs, item->root) : NULL,
		.run = item->run,
		.mtime_ns = (uint64_t)status->st_mtim.tv_sec * XP_NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec,
		.is_in_profile = item->is_in_profile,
		.is_legacy = is_legacy,
	};
	return !xp_out_of_memory() || xp_no_memory(error);
}

static bool fail_to_read(const struct xp_input_item *item, struct xp_error *error)
{
	const char *advice =
		errno == EACCES ? ". A recording is private to whoever made it; read it as that user, or with sudo."
				: "";

	return xp_fail_errno(error, "cannot read %s: %s%s", item->name, strerror(errno), advice);
}

/* As a series and one of its files would be. */
static bool is_given_twice(struct xp_inputs *inputs, const struct xp_input_item *item, const struct stat *status)
{
	const uint64_t key[] = {status->st_dev, status->st_ino};
	const size_t nr_seen = inputs->seen.entries.count;

	if (xp_intern(&inputs->seen, key, sizeof(key)) >= nr_seen)
		return false;
	xp_notifyf(&inputs->notifier, XP_NOTICE(INPUT_UNUSED, .subject = item->name),
		   "%s is among the inputs twice, and is counted once.", item->name);
	return true;
}

/* A new path in the temporary directory. */
static bool choose_target(struct xp_inputs *inputs, char target[PATH_MAX], struct xp_error *error)
{
	const char *temporary = xp_temporary_directory();
	char number[16];

	if (!xp_join_path(target, temporary, "xenoprof", error))
		return false;
	if (!inputs->unpacked.path && !xp_scratch_directory(&inputs->unpacked, target))
		return xp_fail_errno(error, "cannot unpack an input in %s: %s. Set TMPDIR to another directory.",
				     temporary, strerror(errno));
	snprintf(number, sizeof(number), "%u", inputs->nr_unpacked++);
	return xp_join_path(target, inputs->unpacked.path, number, error);
}

static bool add_unpacked(struct xp_inputs *inputs, struct xp_input_item item, int fd, struct xp_error *error)
{
	char target[PATH_MAX];

	if (item.nesting == MAX_NESTING)
		return xp_fail(error, XP_ERROR_LIMIT,
			       "%s is packed more than %d times over, which is the limit; unpack it yourself",
			       item.name, MAX_NESTING);
	if (!choose_target(inputs, target, error))
		return false;
	if (!xp_unpack_input(fd, item.name, target, &inputs->notifier, error))
		return false;
	item.path = target;
	item.nesting++;
	return xp_inputs_add_item(inputs, item, error);
}

/* A recording is read in two passes, so a pipe's content is saved first. */
static bool add_saved(struct xp_inputs *inputs, struct xp_input_item item, int fd, struct xp_error *error)
{
	struct xp_outfile copy = {0};
	char target[PATH_MAX];
	bool ok = false;

	if (!choose_target(inputs, target, error))
		goto out;
	if (!xp_outfile_open(&copy, target, XP_EARLIER_REFUSED, S_IRUSR | S_IWUSR, error))
		goto out;
	if (!xp_outfile_copy(&copy, fd)) {
		xp_set_error(error, xp_errno_code(errno), "cannot save %s in %s: %s", item.name, inputs->unpacked.path,
			     strerror(errno));
		goto out;
	}
	if (!xp_outfile_publish(&copy, error))
		goto out;
	item.path = target;
	ok = xp_inputs_add_item(inputs, item, error);
out:
	xp_outfile_close(&copy);
	return ok;
}

/* Several recordings end to end need not be in any order, so each is a run. */
static bool add_recordings(struct xp_inputs *inputs, struct xp_input_item item, int fd, const struct stat *status,
			   struct xp_error *error)
{
	const struct xp_chunk_file file = {.fd = fd, .end = (uint64_t)status->st_size};

	for (uint64_t start = 0;; item.run = inputs->nr_runs++) {
		const uint64_t end = xp_find_end_of_recording(&file, start);

		if (!add_part(inputs, &item, status, false, error))
			return false;

		struct xp_recording *added = &inputs->parts.items[inputs->parts.count - 1].recording;

		added->start = start;
		if (end == file.end)
			return true;
		added->end = end;
		start = end;
	}
}

static bool add_open_file(struct xp_inputs *inputs, struct xp_input_item item, int fd, struct xp_error *error)
{
	struct stat status;

	xp_guard_note_input(fd);
	if (fstat(fd, &status))
		return fail_to_read(&item, error);
	if (!S_ISREG(status.st_mode))
		return add_saved(inputs, item, fd, error);
	if (xp_begins_as_recording(fd))
		return add_recordings(inputs, item, fd, &status, error);
	if (xp_packing_of(fd))
		return add_unpacked(inputs, item, fd, error);
	/* Whoever reads it says what is wrong with it, if anything is. */
	return add_part(inputs, &item, &status, false, error);
}

static bool add_file(struct xp_inputs *inputs, struct xp_input_item item, const struct stat *status,
		     struct xp_error *error)
{
	/* Merely opening a device can have effects. */
	if (S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode))
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "%s is a terminal or a device, and not a regular file or a pipe", item.name);
	if (S_ISSOCK(status->st_mode) && !strcmp(item.path, XP_DESCRIPTOR_PATH "0"))
		return add_saved(inputs, item, STDIN_FILENO, error);

	const int fd = open(item.path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return fail_to_read(&item, error);

	const bool ok = add_open_file(inputs, item, fd, error);

	close(fd);
	return ok;
}

/* One that is within the item, by its path from there. */
static bool add_child(struct xp_inputs *inputs, struct xp_input_item item, const char *child, struct xp_error *error)
{
	char path[PATH_MAX];
	char name[PATH_MAX];

	if (!xp_join_path(path, item.path, child, error))
		return false;
	if (!xp_join_path(name, item.name, child, error))
		return false;
	item.path = path;
	item.name = name;
	return xp_inputs_add_item(inputs, item, error);
}

bool xp_inputs_add_unopened(struct xp_inputs *inputs, struct xp_input_item item, struct xp_error *error)
{
	struct stat status;

	if (stat(item.path, &status) || is_given_twice(inputs, &item, &status))
		return true;
	return add_part(inputs, &item, &status, false, error);
}

static bool add_profile(struct xp_inputs *inputs, struct xp_input_item item, const struct xp_paths *files,
			struct xp_error *error)
{
	xp_each (path, &files->names) {
		struct xp_input_item file = item;
		char name[PATH_MAX];

		snprintf(name, sizeof(name), "%s%s", item.name, *path + strlen(item.path));
		file.path = *path;
		file.name = name;
		file.is_in_profile = true;
		if (!xp_inputs_add_unopened(inputs, file, error))
			return false;
	}
	return true;
}

/* A tar file that is no archive of ours: of a folder that is one, or of some recordings. */
static bool add_contents(struct xp_inputs *inputs, struct xp_input_item item, struct xp_error *error)
{
	const size_t nr_before = inputs->parts.count;
	struct xp_paths children = {0};
	bool ok = xp_list_directory(item.path, &children, error);

	for (size_t i = 0; ok && i < children.names.count; i++) {
		const char *child = children.names.items[i];
		char path[PATH_MAX];

		item.run = inputs->nr_runs++;
		ok = xp_join_path(path, item.path, child, error);
		if (ok && (children.names.count == 1 || xp_file_is_recording(path)))
			ok = add_child(inputs, item, child, error);
	}
	xp_paths_free(&children);
	if (ok && inputs->parts.count == nr_before)
		return xp_fail(error, XP_ERROR_NOT_FOUND, "%s is a tar or zip file that holds no recording", item.name);
	return ok;
}

static bool has_session(const char *directory)
{
	return xp_has_entry(directory, XP_ARCHIVE_SESSION_DIR "/samples");
}

bool xp_is_archive(const char *directory)
{
	return has_session(directory) ||
	       (xp_has_entry(directory, XP_ARCHIVE_MARK) && xp_has_entry(directory, XP_ARCHIVE_RECORDING));
}

static bool add_directory(struct xp_inputs *inputs, struct xp_input_item item, const struct stat *status,
			  struct xp_error *error)
{
	if (xp_is_archive(item.path)) {
		item.root = item.path;
		return add_child(inputs, item, has_session(item.path) ? XP_ARCHIVE_SESSION_DIR : XP_ARCHIVE_RECORDING,
				 error);
	}

	struct xp_paths files = {0};
	bool ok = xp_list_profile(item.path, &files, error);
	const bool has_recordings = files.names.count;

	if (ok)
		ok = add_profile(inputs, item, &files, error);
	xp_paths_free(&files);

	/* If OProfile's files are there too, they are the older. */
	if (!ok || has_recordings)
		return ok;
	if (xp_has_oprofile_files(item.path))
		return add_part(inputs, &item, status, true, error);
	if (item.nesting)
		return add_contents(inputs, item, error);
	return xp_fail(error, XP_ERROR_NOT_FOUND,
		       "%s holds no recording. Make one with 'opcontrol --start' and 'opcontrol --stop'; or for a "
		       "series, give its files' name without the number.",
		       item.name);
}

bool xp_inputs_add_item(struct xp_inputs *inputs, struct xp_input_item item, struct xp_error *error)
{
	struct stat status;

	if (stat(item.path, &status))
		return fail_to_read(&item, error);
	if (is_given_twice(inputs, &item, &status))
		return true;
	if (S_ISDIR(status.st_mode))
		return add_directory(inputs, item, &status, error);
	return add_file(inputs, item, &status, error);
}

static const char *keep_or_fail(struct xp_inputs *inputs, const char *text, struct xp_error *error)
{
	const char *copy = keep(inputs, text);

	if (!copy)
		(void)xp_no_memory(error);
	return copy;
}

/* A tar file may have been made of the archive's folder, and not of what is in it. */
static const char *find_top(struct xp_inputs *inputs, const char *directory, struct xp_error *error)
{
	struct xp_paths children = {0};
	char inner[PATH_MAX] = "";

	if (!xp_has_entry(directory, XP_ARCHIVE_SESSION_DIR) && xp_list_directory(directory, &children, NULL) &&
	    children.names.count == 1)
		xp_join_path(inner, directory, children.names.items[0], NULL);
	xp_paths_free(&children);

	return keep_or_fail(inputs, xp_is_directory(inner) ? inner : directory, error);
}

const char *xp_inputs_open_archive(struct xp_inputs *inputs, const char *path, struct xp_error *error)
{
	char target[PATH_MAX];
	bool ok = false;

	if (xp_is_directory(path))
		return keep_or_fail(inputs, path, error);

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	xp_guard_note_input(fd);
	if (fd < 0)
		xp_set_error(error, xp_errno_code(errno), "there is no archive at %s: %s", path, strerror(errno));
	else if (!xp_packing_of(fd))
		xp_set_error(error, XP_ERROR_BAD_DATA, "%s is no archive: it is neither a directory nor a tar file",
			     path);
	else if (choose_target(inputs, target, error))
		ok = xp_unpack_input(fd, path, target, &inputs->notifier, error);
	if (fd >= 0)
		close(fd);
	return ok ? find_top(inputs, target, error) : NULL;
}

void xp_inputs_close(struct xp_inputs *inputs)
{
	free(inputs->parts.items);
	xp_paths_free(&inputs->strings);
	xp_interner_free(&inputs->seen);
	xp_series_index_free(&inputs->series);
	xp_scratch_close(&inputs->unpacked);
	*inputs = (struct xp_inputs){0};
}
