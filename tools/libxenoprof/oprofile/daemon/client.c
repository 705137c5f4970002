// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the daemon of a session directory, and asks things of it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "oprofile/daemon/daemon.h"

enum { REPLY_SECONDS = 30, MAX_REPLY = 16 << 20, EXIT_POLL_US = 20000, EXIT_POLLS = 750 };

/* The kernel's record of the lock, unlike the file's text, cannot go stale. */
pid_t xp_daemon_pid(const char *session_dir)
{
	struct flock lock = {.l_type = F_WRLCK};
	struct xp_error unused;
	char path[PATH_MAX];
	const int fd = xp_join_path(path, session_dir, XP_LOCK_FILE, &unused) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

	if (fd < 0)
		return 0;

	const bool held = !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;

	close(fd);
	return held ? MAX(lock.l_pid, 0) : 0;
}

int xp_daemon_socket(const char *session_dir, bool serve)
{
	struct sockaddr_un address = {.sun_family = AF_UNIX};
	const struct timeval patience = {.tv_sec = REPLY_SECONDS};
	const int directory = open(session_dir, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (directory < 0)
		return -1;

	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (serve ? SOCK_NONBLOCK : 0), 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/" XP_SOCKET_FILE, directory);
	if (serve)
		unlink(address.sun_path);

	const bool ok = fd >= 0 && !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) &&
			!setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) &&
			(serve ? !bind(fd, (struct sockaddr *)&address, sizeof(address)) && !listen(fd, SOMAXCONN)
			       : !connect(fd, (struct sockaddr *)&address, sizeof(address)));
	const int cause = errno;

	close(directory);
	if (!ok && fd >= 0)
		close(fd);
	errno = cause;
	return ok ? fd : -1;
}

static bool take_reply(char *reply, struct xp_buffer *text, const struct xp_notifier *notifier, struct xp_error *error)
{
	const bool ok = reply[0] == '+';
	char *rest = reply + 1;

	while (*rest == '!')
		xp_notifyf(notifier, XP_NOTICE(OTHER), "%s", xp_next_line(&rest) + 1);
	if (ok && text)
		xp_put(text, rest, strlen(rest));
	return ok || xp_fail(error, XP_ERROR_TODO, "%s", rest);
}

static bool exchange(const char *session_dir, const char *request, struct xp_buffer *text,
		     const struct xp_notifier *notifier, struct xp_error *error)
{
	const int fd = xp_daemon_socket(session_dir, false);
	struct xp_buffer reply = {0};
	bool ok = false;

	if (fd >= 0 && send(fd, request, strlen(request), MSG_NOSIGNAL) == (ssize_t)strlen(request) &&
	    !shutdown(fd, SHUT_WR) && xp_put_file(&reply, fd, MAX_REPLY) && reply.size)
		ok = take_reply((char *)reply.data, text, notifier, error);
	else if (errno == EACCES)
		xp_set_error(error, XP_ERROR_TODO, "only root may talk to the daemon");
	else
		xp_set_error(error, XP_ERROR_TODO,
			     "the daemon (pid %d) does not answer. See %s/samples/oprofiled.log, or end it with "
			     "opcontrol --shutdown.",
			     xp_daemon_pid(session_dir), session_dir);
	if (fd >= 0)
		close(fd);
	xp_buffer_free(&reply);
	return ok;
}

bool xp_daemon_ask(const char *session_dir, enum xp_request request, struct xp_buffer *text,
		   const struct xp_notifier *notifier, struct xp_error *error)
{
	return exchange(session_dir, (const char[]){(char)request, 0}, text, notifier, error);
}

bool xp_daemon_add_domains(const char *session_dir, const struct xp_settings *settings,
			   const struct xp_notifier *notifier, struct xp_error *error)
{
	struct xp_buffer request = {0};

	xp_put_format(&request, "%c", XP_REQUEST_ADD_DOMAINS);
	for (size_t i = XP_NR_STORED; i < XP_NR_SETTINGS; i++)
		xp_put_format(&request, "%s\n", settings->values[i] ? settings->values[i] : "");

	const bool ok = request.failed ? xp_no_memory(error)
				       : exchange(session_dir, xp_buffer_text(&request), NULL, notifier, error);

	xp_buffer_free(&request);
	return ok;
}

bool xp_daemon_ended_well(const char *session_dir, struct xp_error *error)
{
	char path[PATH_MAX], words[sizeof(error->message)] = "";

	if (!xp_join_path(path, session_dir, XP_FAILURE_FILE, error) || readlink(path, words, sizeof(words) - 1) < 0)
		return true;
	unlink(path);
	return xp_fail(error, XP_ERROR_TODO, "the daemon gave up: %s", words);
}

static bool await_exit(const char *session_dir)
{
	for (int i = 0; i < EXIT_POLLS && xp_daemon_pid(session_dir); i++)
		usleep(EXIT_POLL_US);
	return !xp_daemon_pid(session_dir);
}

bool xp_daemon_shut_down(const char *session_dir, const struct xp_notifier *notifier, struct xp_error *error)
{
	const pid_t pid = xp_daemon_pid(session_dir);

	if (!pid)
		return true;
	if (kill(pid, SIGCONT))
		return xp_fail(error, XP_ERROR_TODO, "cannot signal the daemon (pid %d): %s. Run as root.", pid,
			       strerror(errno));

	const bool clean = xp_daemon_ask(session_dir, XP_REQUEST_QUIT, NULL, notifier, error);

	if (await_exit(session_dir))
		return clean;
	kill(pid, SIGKILL);
	xp_notifyf(notifier, XP_NOTICE(OTHER), "The daemon had to be killed; its last samples may be missing.");
	return await_exit(session_dir) || xp_fail(error, XP_ERROR_TODO, "the daemon (pid %d) does not die", pid);
}
