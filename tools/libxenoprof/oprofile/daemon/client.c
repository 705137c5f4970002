// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends requests to the daemon of a session directory. */
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "oprofile/daemon/client.h"
#include "oprofile/daemon/finder.h"

enum { MAX_REPLY_SIZE = 16 << 20 };
/* The daemon has 15 seconds to exit. */
enum { EXIT_POLL_US = 20000, MAX_EXIT_POLLS = 750 };
/* And 5 to put its files back. */
enum { MAX_MENDING_POLLS = 250 };

static bool send_and_receive(int fd, const char *request, struct xp_buffer *reply)
{
	const size_t size = strlen(request);

	if (send(fd, request, size, MSG_NOSIGNAL) != (ssize_t)size)
		return false;
	if (shutdown(fd, SHUT_WR))
		return false;
	if (!xp_put_file(reply, fd, MAX_REPLY_SIZE))
		return false;
	return reply->size > 0;
}

static bool parse_reply(const struct xp_client *client, char *reply, struct xp_buffer *text, struct xp_error *error)
{
	char *rest = reply + 1;

	/* A reply has only the text of a notice or an error, and not its kind or code. */
	while (*rest == XP_REPLY_NOTICE)
		xp_notifyf(&client->notifier, XP_NOTICE(DAEMON), "%s", xp_next_line(&rest) + 1);
	if (reply[0] != XP_REPLY_OK)
		return xp_fail(error, XP_ERROR_SYSTEM, "%s", rest);
	if (text)
		xp_put_text(text, rest);
	return true;
}

static bool fail_unanswered(const struct xp_client *client, struct xp_error *error)
{
	return xp_fail(error, XP_ERROR_SYSTEM,
		       "the daemon (pid %d) does not answer. See %s/" XP_LOG_FILE
		       ", or end it with opcontrol --shutdown.",
		       client->pid, client->session_dir);
}

static bool exchange(const struct xp_client *client, const char *request, struct xp_buffer *text,
		     struct xp_error *error)
{
	const int fd = xp_daemon_connect(client->session_dir);
	struct xp_buffer reply = {0};
	bool ok;

	if (fd < 0 && errno == EACCES)
		return xp_fail(error, XP_ERROR_PERMISSION, "only root may talk to the daemon");
	if (fd < 0)
		return fail_unanswered(client, error);
	if (send_and_receive(fd, request, &reply))
		ok = parse_reply(client, (char *)reply.data, text, error);
	else
		ok = fail_unanswered(client, error);
	close(fd);
	xp_buffer_free(&reply);
	return ok;
}

/* That we may not connect is told by the request. */
static bool has_its_files(const struct xp_client *client)
{
	if (xp_daemon_pid(client->session_dir) != client->pid)
		return false;

	const int fd = xp_daemon_connect(client->session_dir);

	if (fd < 0)
		return errno == EACCES;
	close(fd);
	return true;
}

void xp_client_await_daemon(const struct xp_client *client)
{
	for (int i = 0; i < MAX_MENDING_POLLS && !has_its_files(client) && xp_daemon_is_alive(client->pid); i++)
		usleep(EXIT_POLL_US);
}

bool xp_client_request(const struct xp_client *client, enum xp_request request, struct xp_buffer *text,
		       struct xp_error *error)
{
	const char message[] = {(char)request, 0};

	return exchange(client, message, text, error);
}

bool xp_client_add_domains(const struct xp_client *client, const struct xp_settings *settings, struct xp_error *error)
{
	struct xp_buffer request = {0};
	bool ok;

	xp_put_format(&request, "%c", XP_REQUEST_ADD_DOMAINS);
	for (size_t i = XP_FIRST_RUN_SETTING; i < XP_END_OF_SENT_SETTINGS; i++)
		xp_put_format(&request, "%s\n", settings->values[i] ? settings->values[i] : "");
	if (request.failed)
		ok = xp_no_memory(error);
	else
		ok = exchange(client, xp_buffer_text(&request), NULL, error);
	xp_buffer_free(&request);
	return ok;
}

static bool is_running(const struct xp_client *client)
{
	return xp_daemon_pid(client->session_dir) == client->pid || xp_daemon_is_alive(client->pid);
}

static bool wait_for_exit(const struct xp_client *client)
{
	for (int i = 0; i < MAX_EXIT_POLLS && is_running(client); i++)
		usleep(EXIT_POLL_US);
	return !is_running(client);
}

bool xp_client_shut_down(const struct xp_client *client, struct xp_error *error)
{
	const pid_t pid = client->pid;

	/* A daemon that has been stopped cannot answer. This also finds out whether we may kill it. */
	if (kill(pid, SIGCONT))
		return xp_fail_errno(error, "cannot signal the daemon (pid %d): %s. Run as root.", pid,
				     strerror(errno));

	bool ok = true;

	if (has_its_files(client))
		ok = xp_client_request(client, XP_REQUEST_QUIT, NULL, error);
	else
		kill(pid, SIGTERM);
	if (wait_for_exit(client))
		return ok;
	kill(pid, SIGKILL);
	xp_notifyf(&client->notifier, XP_NOTICE(DAEMON_FAILED),
		   "The daemon had to be killed; its last samples may be missing.");
	if (!wait_for_exit(client))
		return xp_fail(error, XP_ERROR_SYSTEM, "the daemon (pid %d) does not die", pid);
	return true;
}
