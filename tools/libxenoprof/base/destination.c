// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the links of an output's name, those that lead to nothing too. */
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/destination.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"

enum { MAX_LINKS = 40 };

static bool is_in_proc(const char *directory)
{
	struct statfs system;

	return !statfs(directory, &system) && system.f_type == PROC_SUPER_MAGIC;
}

/* Linux's rule of protected_symlinks: in a place like /tmp, another user's link may be a trap. */
static bool may_follow(const char *directory, const struct stat *link)
{
	const mode_t shared = S_ISVTX | S_IWOTH;
	struct stat parent;

	if (stat(directory, &parent))
		return false;
	if ((parent.st_mode & shared) != shared || link->st_uid == geteuid() || link->st_uid == parent.st_uid)
		return true;
	errno = EACCES;
	return false;
}

static bool follow_link(char path[PATH_MAX], const char *directory)
{
	char target[PATH_MAX] = "";

	if (readlink(path, target, sizeof(target) - 1) < 0)
		return false;
	if (*target == '/') {
		memcpy(path, target, sizeof(target));
		return true;
	}
	errno = ENAMETOOLONG;
	return xp_join_path(path, directory, target, NULL);
}

static bool is_own_descriptor(int fd, const struct stat *file)
{
	struct stat own;

	return !fstat(fd, &own) && xp_is_same_file(&own, file) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

static bool end_at_open_file(struct xp_destination *destination)
{
	uint64_t fd;

	destination->is_open_file = true;
	if (stat(destination->path, &destination->status))
		return false;
	if (xp_parse_number(xp_basename(destination->path), 10, INT_MAX, &fd) &&
	    is_own_descriptor((int)fd, &destination->status))
		destination->descriptor = (int)fd;
	return true;
}

/* Sets errno. */
static bool follow_links(struct xp_destination *destination)
{
	char directory[PATH_MAX];

	for (int i = 0; i < MAX_LINKS; i++) {
		destination->exists = !lstat(destination->path, &destination->status);
		if (!destination->exists)
			return errno == ENOENT;
		if (!S_ISLNK(destination->status.st_mode))
			return true;

		xp_dirname(directory, destination->path);
		if (is_in_proc(directory))
			return end_at_open_file(destination);
		if (!may_follow(directory, &destination->status))
			return false;
		if (!follow_link(destination->path, directory))
			return false;
	}
	errno = ELOOP;
	return false;
}

bool xp_find_destination(const char *name, struct xp_destination *destination, struct xp_error *error)
{
	const char *path = strcmp(name, XP_STANDARD_STREAM) ? name : XP_DESCRIPTOR_PATH "1";

	*destination = (struct xp_destination){.descriptor = -1};
	if (!*name)
		return xp_fail(error, XP_ERROR_INVALID, "the output's name is empty; name a file");
	if (snprintf(destination->path, PATH_MAX, "%s", path) >= PATH_MAX)
		return xp_fail(error, XP_ERROR_LIMIT, "the path %.200s... is too long", name);
	if (!follow_links(destination))
		return xp_fail_errno(error, "cannot create %s: %s. Name another file.", name, strerror(errno));
	return true;
}
