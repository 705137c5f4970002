// SPDX-License-Identifier: GPL-2.0-or-later
/* A regular file is refused by its size at once, and a pipe when it has given too much. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/base.h"
#include "base/whole_file.h"

enum { KIB = 1024 };

bool xp_fail_too_large(struct xp_error *error, const char *name, struct xp_size_limit limit)
{
	const char *unit = "KMG";
	uint64_t count = limit.size / KIB;

	for (; unit[1] && count % KIB == 0; unit++)
		count /= KIB;
	return xp_fail(error, XP_ERROR_LIMIT, "%s is too large: the limit for %s is %" PRIu64 " %ciB%s%s", name,
		       limit.what, count, *unit, limit.advice ? ". " : "", limit.advice ? limit.advice : "");
}

bool xp_check_file_size(int fd, const char *name, struct xp_size_limit limit, struct xp_error *error)
{
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || (uint64_t)status.st_size <= limit.size)
		return true;
	return xp_fail_too_large(error, name, limit);
}

bool xp_fail_to_read(struct xp_error *error, const char *name, struct xp_size_limit limit)
{
	if (errno == EFBIG)
		return xp_fail_too_large(error, name, limit);
	return xp_fail_errno(error, "cannot read %s: %s", name, strerror(errno));
}

bool xp_read_whole_file(struct xp_buffer *content, int fd, const char *name, struct xp_size_limit limit,
			struct xp_error *error)
{
	if (!xp_check_file_size(fd, name, limit, error))
		return false;
	return xp_put_file(content, fd, content->size + limit.size) || xp_fail_to_read(error, name, limit);
}

bool xp_read_whole_path(struct xp_buffer *content, const char *path, const char *name, struct xp_size_limit limit,
			struct xp_error *error)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return xp_fail_to_read(error, name, limit);
	xp_guard_note_input(fd);

	const bool ok = xp_read_whole_file(content, fd, name, limit, error);

	close(fd);
	return ok;
}
