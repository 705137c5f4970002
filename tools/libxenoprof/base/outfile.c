// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens and names an output file. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/base.h"
#include "base/destination.h"
#include "base/outfile.h"

#define OLD_NAME_SIZE (NAME_MAX + sizeof(XP_OLD_SUFFIX))

static bool fail_to_create(const struct xp_outfile *out, struct xp_error *error)
{
	return xp_fail_errno(error, "cannot create %s: %s. Name another file.", out->name, strerror(errno));
}

static bool fail_in_use(const struct xp_outfile *out, const char *suffix, struct xp_error *error)
{
	return xp_fail(error, XP_ERROR_BUSY,
		       "%s%s is being written by another process, and was left alone. Name another file, or end that "
		       "process.",
		       out->name, suffix);
}

/* A file system that has no locks refuses nobody. */
static bool try_lock(int fd, int kind)
{
	return !flock(fd, kind | LOCK_NB) || errno != EWOULDBLOCK;
}

/* Only a regular file, since merely opening anything else can have effects. */
static int open_regular(int directory, const char *name)
{
	struct stat status;

	if (fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return -1;
	return openat(directory, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

static bool is_in_use_at(int directory, const char *name)
{
	const int fd = open_regular(directory, name);

	if (fd < 0)
		return false;

	const bool is_free = try_lock(fd, LOCK_SH);

	close(fd);
	return !is_free;
}

bool xp_file_is_in_use(const char *path)
{
	return is_in_use_at(AT_FDCWD, path);
}

static void guard(struct xp_outfile *out, const struct stat *file)
{
	xp_guard_file(file);
	out->has_guard = true;
}

static bool lock_own_file(struct xp_outfile *out, struct xp_error *error)
{
	if (!try_lock(out->fd, LOCK_EX))
		return fail_in_use(out, "", error);
	out->is_locked = true;
	return true;
}

/* A FIFO opens only once it has a reader. */
static int open_when_read(const struct xp_destination *destination)
{
	for (;;) {
		const int fd = open(destination->path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

		if (fd >= 0 || errno != ENXIO || !S_ISFIFO(destination->status.st_mode))
			return fd;
		if (xp_is_interrupted()) {
			errno = EINTR;
			return -1;
		}
		poll(NULL, 0, XP_OUTFILE_WAIT_MS);
	}
}

static bool open_through(struct xp_outfile *out, const struct xp_destination *destination, struct xp_error *error)
{
	/* A copy of our own descriptor keeps its place, and appends if that does. */
	if (destination->descriptor >= 0)
		out->fd = fcntl(destination->descriptor, F_DUPFD_CLOEXEC, 0);
	else
		out->fd = open_when_read(destination);
	if (out->fd < 0 && errno == EINTR)
		return xp_fail(error, XP_ERROR_SYSTEM, "interrupted while waiting for something to read %s", out->name);
	if (out->fd < 0)
		return fail_to_create(out, error);

	out->is_stream = !S_ISREG(destination->status.st_mode);
	if (out->is_stream)
		return true;
	guard(out, &destination->status);
	/* Several reports may well append to one log. */
	return out->earlier == XP_EARLIER_REPLACED || lock_own_file(out, error);
}

static mode_t without_umask(mode_t mode)
{
	const mode_t mask = umask(S_IRWXG | S_IRWXO);

	umask(mask);
	return mode & ~mask;
}

/* Sets errno. NFS and FAT have no files without names, and without /proc such a file cannot be given one. */
static bool stage(struct xp_outfile *out, const struct xp_destination *destination, mode_t mode)
{
	const bool has_proc = !access(XP_DESCRIPTOR_PATH, F_OK);

	out->fd = has_proc ? openat(out->directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
	if (out->fd < 0 && (!has_proc || errno == EOPNOTSUPP)) {
		out->fd = xp_scratch_file(&out->scratch, destination->path);
		if (out->fd >= 0)
			fchmod(out->fd, without_umask(mode));
	}
	out->is_staged = out->fd >= 0;
	return out->is_staged;
}

/* Whether a new file can stand in for it: with all its names, its owner and its mode, and on the same mount. */
static bool stage_stand_in(struct xp_outfile *out, const struct xp_destination *destination)
{
	const struct stat *earlier = &destination->status;
	struct stat own;

	if (earlier->st_nlink > 1 || faccessat(AT_FDCWD, destination->path, W_OK, AT_EACCESS))
		return false;
	if (!stage(out, destination, S_IRUSR | S_IWUSR))
		return false;
	if (!fstat(out->fd, &own) && own.st_dev == earlier->st_dev &&
	    !fchown(out->fd, earlier->st_uid, earlier->st_gid) && !fchmod(out->fd, earlier->st_mode & ACCESSPERMS))
		return true;
	close(out->fd);
	xp_scratch_close(&out->scratch);
	out->is_staged = false;
	return false;
}

/* A file that is written over stays as it was until the first write, which comes after the work. */
static bool open_replacement(struct xp_outfile *out, const struct xp_destination *destination)
{
	if (stage_stand_in(out, destination))
		return true;
	out->fd = open(destination->path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
	out->is_overwritten = true;
	return out->fd >= 0;
}

static void format_old_name(const struct xp_outfile *out, char name[OLD_NAME_SIZE])
{
	snprintf(name, OLD_NAME_SIZE, "%s" XP_OLD_SUFFIX, out->file_name);
}

static bool fail_taken(const struct xp_outfile *out, struct xp_error *error)
{
	if (is_in_use_at(out->directory, out->file_name))
		return fail_in_use(out, "", error);
	return xp_fail(error, XP_ERROR_BUSY, "cannot create %s: %s. Name another file, or remove that one.", out->name,
		       strerror(EEXIST));
}

/* So that a command is refused before its work, and not after. */
static bool check_earlier_file(struct xp_outfile *out, const struct stat *earlier, struct xp_error *error)
{
	char old_name[OLD_NAME_SIZE];
	struct stat old;

	if (out->earlier == XP_EARLIER_REFUSED || is_in_use_at(out->directory, out->file_name))
		return fail_taken(out, error);
	guard(out, earlier);
	format_old_name(out, old_name);
	if (out->earlier != XP_EARLIER_KEPT_AS_OLD || fstatat(out->directory, old_name, &old, AT_SYMLINK_NOFOLLOW))
		return true;
	if (is_in_use_at(out->directory, old_name))
		return fail_in_use(out, XP_OLD_SUFFIX, error);
	guard(out, &old);
	return true;
}

/* Sets errno. */
static bool open_directory(struct xp_outfile *out, const char *path)
{
	char directory[PATH_MAX];

	errno = ENAMETOOLONG;
	if (snprintf(out->file_name, sizeof(out->file_name), "%s", xp_basename(path)) > NAME_MAX)
		return false;
	errno = EISDIR;
	if (strchr(out->file_name, '/'))
		return false;
	xp_dirname(directory, path);
	out->directory = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return out->directory >= 0;
}

bool xp_outfile_open(struct xp_outfile *out, const char *path, enum xp_earlier_file earlier, mode_t mode,
		     struct xp_error *error)
{
	struct xp_destination destination;

	*out = (struct xp_outfile){.fd = -1, .directory = -1, .earlier = earlier};
	out->name = xp_strdup(strcmp(path, XP_STANDARD_STREAM) ? path : "standard output");
	if (!out->name)
		return xp_no_memory(error);
	if (!xp_find_destination(path, &destination, error))
		return false;
	if (xp_is_written_through(&destination))
		return open_through(out, &destination, error);

	if (!open_directory(out, destination.path))
		return fail_to_create(out, error);
	if (destination.exists && !check_earlier_file(out, &destination.status, error))
		return false;

	const bool replaces = destination.exists && earlier == XP_EARLIER_REPLACED;
	const bool is_open = replaces ? open_replacement(out, &destination) : stage(out, &destination, mode);

	if (!is_open)
		return fail_to_create(out, error);
	return lock_own_file(out, error);
}

bool xp_outfile_check_inputs(struct xp_outfile *out, struct xp_error *error)
{
	if (out->has_guard)
		out->is_input = xp_guard_end();
	out->has_guard = false;
	if (!out->is_input)
		return true;
	return xp_fail(error, XP_ERROR_INVALID, "writing %s would destroy an input of this command. Name another file.",
		       out->name);
}

/* Whether the name still leads to the file, which is now ours alone: two writers may be publishing at once. */
static bool claim_earlier_file(const struct xp_outfile *out, int fd)
{
	struct stat opened, named;

	if (!try_lock(fd, LOCK_EX))
		return false;
	if (fstat(fd, &opened) || fstatat(out->directory, out->file_name, &named, AT_SYMLINK_NOFOLLOW))
		return false;
	return xp_is_same_file(&opened, &named);
}

static bool keep_as_old(struct xp_outfile *out, struct xp_error *error)
{
	char old_name[OLD_NAME_SIZE];

	format_old_name(out, old_name);
	if (is_in_use_at(out->directory, old_name))
		return fail_in_use(out, XP_OLD_SUFFIX, error);
	if (renameat(out->directory, out->file_name, out->directory, old_name))
		return xp_fail_errno(error,
				     "cannot keep the earlier file as %s" XP_OLD_SUFFIX ": %s. Name another file.",
				     out->name, strerror(errno));
	out->has_kept_old = true;
	return true;
}

/* Sets errno. It fails with EEXIST if the name is taken. */
static bool link_as(const struct xp_outfile *out, const char *name)
{
	char self[sizeof(XP_DESCRIPTOR_PATH "2147483647")];

	if (out->scratch.path) {
		if (faccessat(out->directory, name, F_OK, 0))
			return !renameat(out->directory, xp_basename(out->scratch.path), out->directory, name);
		errno = EEXIST;
		return false;
	}
	snprintf(self, sizeof(self), XP_DESCRIPTOR_PATH "%d", out->fd);
	return !linkat(AT_FDCWD, self, out->directory, name, AT_SYMLINK_FOLLOW);
}

/* Sets errno. Only a file with a name can take another's place in one step. */
static bool replace_earlier_file(const struct xp_outfile *out)
{
	char passing[32];

	snprintf(passing, sizeof(passing), ".xenoprof-%d-%d", getpid(), out->fd);
	if (!link_as(out, passing))
		return false;
	if (!renameat(out->directory, passing, out->directory, out->file_name))
		return true;

	const int cause = errno;

	unlinkat(out->directory, passing, 0);
	errno = cause;
	return false;
}

static bool take_name(struct xp_outfile *out, struct xp_error *error)
{
	if (link_as(out, out->file_name))
		return true;
	if (errno != EEXIST)
		return fail_to_create(out, error);
	if (out->earlier == XP_EARLIER_REFUSED)
		return fail_taken(out, error);

	const int earlier = open_regular(out->directory, out->file_name);
	bool ok;

	if (earlier >= 0 && !claim_earlier_file(out, earlier))
		ok = fail_in_use(out, "", error);
	else if (out->earlier == XP_EARLIER_REPLACED)
		ok = replace_earlier_file(out) || fail_to_create(out, error);
	else if (keep_as_old(out, error))
		ok = link_as(out, out->file_name) || fail_to_create(out, error);
	else
		ok = false;
	if (earlier >= 0)
		close(earlier);
	return ok;
}

bool xp_outfile_publish(struct xp_outfile *out, struct xp_error *error)
{
	sigset_t all, original;

	if (!xp_outfile_check_inputs(out, error))
		return false;
	if (out->is_overwritten && ftruncate(out->fd, lseek(out->fd, 0, SEEK_CUR)))
		return xp_fail_errno(error, "cannot write %s: %s", out->name, strerror(errno));
	if (!out->is_staged)
		return true;

	/* It takes several steps, between which no signal may end the process. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);
	out->is_staged = !take_name(out, error);
	pthread_sigmask(SIG_SETMASK, &original, NULL);
	if (out->is_staged)
		return false;
	xp_scratch_close(&out->scratch);
	return true;
}

void xp_outfile_unlock(struct xp_outfile *out)
{
	if (out->is_locked)
		flock(out->fd, LOCK_UN);
	out->is_locked = false;
}

void xp_outfile_close(struct xp_outfile *out)
{
	if (!out->name)
		return;
	if (out->has_guard)
		xp_guard_end();
	/* Whoever gave us the descriptor may keep it open. */
	xp_outfile_unlock(out);
	if (out->fd >= 0)
		close(out->fd);
	if (out->directory >= 0)
		close(out->directory);
	xp_scratch_close(&out->scratch);
	free(out->name);
	*out = (struct xp_outfile){0};
}
