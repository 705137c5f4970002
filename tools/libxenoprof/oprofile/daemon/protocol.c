// SPDX-License-Identifier: GPL-2.0-or-later
/* The daemon's lock, socket and failure file, as both sides use them. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "oprofile/daemon/protocol.h"

enum { REPLY_TIMEOUT_SECONDS = 30 };

/* The kernel's record of the lock, unlike the pid in the file, cannot go stale. */
pid_t xp_daemon_pid(const char *session_dir)
{
	struct flock lock = {.l_type = F_WRLCK};
	char path[PATH_MAX];

	if (!xp_join_path(path, session_dir, XP_LOCK_FILE, NULL))
		return 0;

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return 0;

	const bool is_held = !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;

	close(fd);
	return is_held ? MAX(lock.l_pid, 0) : 0;
}

int xp_take_turn(const char *directory)
{
	char path[PATH_MAX];

	if (!xp_join_path(path, directory, XP_TURN_FILE, NULL))
		return -1;

	/* Only the owner may open it, since whoever can could keep it for ever. */
	const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);

	if (fd >= 0)
		TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
	return fd;
}

bool xp_daemon_set_timeout(int socket, int seconds)
{
	const struct timeval timeout = {.tv_sec = seconds};

	if (setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)))
		return false;
	return !setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
}

static bool bind_and_listen(int fd, const struct sockaddr_un *address)
{
	/* A daemon that was killed has left its socket behind. */
	unlink(address->sun_path);
	if (bind(fd, (const struct sockaddr *)address, sizeof(*address)))
		return false;
	return !listen(fd, SOMAXCONN);
}

static bool connect_to(int fd, const struct sockaddr_un *address)
{
	if (!xp_daemon_set_timeout(fd, REPLY_TIMEOUT_SECONDS))
		return false;
	return !connect(fd, (const struct sockaddr *)address, sizeof(*address));
}

static void close_keeping_errno(int fd)
{
	const int cause = errno;

	close(fd);
	errno = cause;
}

/* The directory's path may be too long for a socket address, so the address reaches it through a descriptor. */
static int open_socket(const char *session_dir, int flags, bool (*attach)(int fd, const struct sockaddr_un *address))
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	const int directory = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		return -1;
	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" XP_SOCKET_FILE, directory);

	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0);

	if (fd >= 0 && !attach(fd, &address)) {
		close_keeping_errno(fd);
		fd = -1;
	}
	close_keeping_errno(directory);
	return fd;
}

int xp_daemon_listen(const char *session_dir)
{
	return open_socket(session_dir, SOCK_NONBLOCK, bind_and_listen);
}

int xp_daemon_connect(const char *session_dir)
{
	return open_socket(session_dir, 0, connect_to);
}

bool xp_daemon_record_failure(const char *session_dir, const struct xp_error *failure)
{
	char path[PATH_MAX];

	if (!xp_join_path(path, session_dir, XP_FAILURE_FILE, NULL)) {
		errno = ENAMETOOLONG;
		return false;
	}
	if (!symlink(failure->message, path))
		return true;
	/* A target this short fits in the inode, and needs no block. */
	return !symlink("its disk is full. Free some space, and start it again.", path);
}

bool xp_daemon_check_last_exit(const char *session_dir, struct xp_error *error)
{
	char path[PATH_MAX];
	char message[XP_MESSAGE_SIZE] = "";

	if (!xp_join_path(path, session_dir, XP_FAILURE_FILE, NULL))
		return true;
	if (readlink(path, message, sizeof(message) - 1) < 0)
		return true;
	unlink(path);
	return xp_fail(error, XP_ERROR_SYSTEM, "the daemon gave up: %s", message);
}
