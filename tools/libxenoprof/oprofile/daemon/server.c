// SPDX-License-Identifier: GPL-2.0-or-later
/* The daemon: a recording session in a session directory, steered by a socket and by signals. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/poll_set.h"
#include "oprofile/daemon/protocol.h"
#include "oprofile/daemon/recorder.h"
#include "recording/session_dir.h"

#define CHECK_INTERVAL_NS (XP_NS_PER_SECOND / 2)

enum { MAX_REQUEST_SIZE = 1 << 20 };
/* No samples are collected while a client is served, so a slow one is dropped. */
enum { CLIENT_TIMEOUT_SECONDS = 1 };

/* Each signal that the daemon takes, and the request that it stands for. */
static const struct {
	int number;
	enum xp_request request;
} signals[] = {
	{.number = SIGUSR1, .request = XP_REQUEST_START},   {.number = SIGUSR2, .request = XP_REQUEST_STOP},
	{.number = SIGHUP, .request = XP_REQUEST_NEW_FILE}, {.number = SIGTERM, .request = XP_REQUEST_QUIT},
	{.number = SIGINT, .request = XP_REQUEST_QUIT},
};

/* The parts of a reply, which are gathered while its request is carried out. */
struct reply {
	struct xp_buffer notices; /* their lines, as they are sent */
	struct xp_buffer text;
};

/* The session, and the descriptors through which it is steered. One that is not open is -1. */
struct xp_daemon {
	char session_dir[PATH_MAX];
	char log_path[PATH_MAX];
	int lock_fd, socket_fd, signal_fd;
	int epoll_fd; /* holds the socket and the signals */
	struct stat socket_file;
	struct xp_session *session;
	struct xp_listeners listeners;
	struct xp_notifier log;
	struct reply *reply; /* NULL except while a client is served */
	void (*reopen_log)(const char *path);
	uint64_t checked_at;   /* when it last looked for its files */
	bool has_missed_files; /* then */
	bool should_quit;
};

/* A notice of the session's goes to the log, and also to the client whose request has caused it. */
static void forward_notice(void *context, const struct xp_raw_notice *notice)
{
	const struct xp_daemon *daemon = context;
	char text[XP_MESSAGE_SIZE];

	xp_copy_safe(text, sizeof(text), notice->text);
	if (daemon->reply)
		xp_put_format(&daemon->reply->notices, "%c%s\n", XP_REPLY_NOTICE, text);
	xp_notify(&daemon->log, *notice);
}

static bool take_lock(struct xp_daemon *daemon, struct xp_error *error)
{
	struct flock lock = {.l_type = F_WRLCK};
	struct xp_error last_failure;
	char path[PATH_MAX];

	if (!xp_make_directories(daemon->session_dir, error))
		return false;
	if (!xp_join_path(path, daemon->session_dir, XP_LOCK_FILE, error))
		return false;

	const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);

	if (fd < 0)
		return xp_fail_errno(error, "cannot create %s: %s. Run as root, or give another --session-dir.", path,
				     strerror(errno));
	if (fcntl(fd, F_SETLK, &lock)) {
		close(fd);
		return xp_fail(error, XP_ERROR_BUSY,
			       "a daemon (pid %d) is running already; end it with opcontrol --shutdown",
			       xp_daemon_pid(daemon->session_dir));
	}
	xp_close_fd(daemon->lock_fd);
	daemon->lock_fd = fd;

	if (!xp_daemon_check_last_exit(daemon->session_dir, &last_failure))
		xp_notifyf(&daemon->log, XP_NOTICE(DAEMON_FAILED), "Last time, %s", last_failure.message);
	if (ftruncate(fd, 0) || dprintf(fd, "%d\n", getpid()) <= 0)
		return xp_fail_errno(error, "cannot write %s: %s. Free some space, or give another --session-dir.",
				     path, strerror(errno));
	return true;
}

static bool stat_file(const struct xp_daemon *daemon, const char *name, struct stat *status)
{
	char path[PATH_MAX];

	return xp_join_path(path, daemon->session_dir, name, NULL) && !stat(path, status);
}

/* Only its owner may connect. Sets errno. */
static bool open_socket(struct xp_daemon *daemon)
{
	const mode_t old_mask = umask(S_IRWXG | S_IRWXO);

	daemon->socket_fd = xp_daemon_listen(daemon->session_dir);
	umask(old_mask);
	return daemon->socket_fd >= 0 && stat_file(daemon, XP_SOCKET_FILE, &daemon->socket_file);
}

static int open_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < XP_COUNT(signals); i++)
		sigaddset(&set, signals[i].number);
	pthread_sigmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static bool watch(const struct xp_daemon *daemon, int fd)
{
	struct epoll_event event = {.events = EPOLLIN};

	return !epoll_ctl(daemon->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

/* Sets errno if it fails. */
static bool open_inputs(struct xp_daemon *daemon)
{
	if (!open_socket(daemon))
		return false;
	daemon->signal_fd = open_signals();
	if (daemon->signal_fd < 0)
		return false;
	daemon->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (daemon->epoll_fd < 0)
		return false;
	if (!watch(daemon, daemon->socket_fd))
		return false;
	return watch(daemon, daemon->signal_fd);
}

static bool init_daemon(struct xp_daemon *daemon, const struct xp_settings *settings,
			const struct xp_listener *listener, struct xp_error *error)
{
	const struct xp_notifier notifier = {.take = forward_notice, .context = daemon};

	daemon->lock_fd = -1;
	daemon->socket_fd = -1;
	daemon->signal_fd = -1;
	daemon->epoll_fd = -1;
	if (listener)
		daemon->listeners.text = *listener;
	daemon->log = xp_user_notifier(&daemon->listeners);
	snprintf(daemon->session_dir, sizeof(daemon->session_dir), "%s", xp_settings_session_dir(settings));

	if (!xp_join_path(daemon->log_path, daemon->session_dir, XP_LOG_FILE, error))
		return false;
	if (!take_lock(daemon, error))
		return false;
	/* The signals are blocked before libxenstore starts its thread, which inherits the mask. */
	if (!open_inputs(daemon))
		return xp_fail_errno(error, "cannot listen in %s: %s", daemon->session_dir, strerror(errno));
	daemon->session = xp_daemon_open_session(settings, &notifier, error);
	if (!daemon->session)
		return false;
	return xp_session_flush(daemon->session, error);
}

struct xp_daemon *xp_daemon_open(const struct xp_settings *settings, const struct xp_listener *listener,
				 struct xp_error *error)
{
	struct xp_daemon *daemon = xp_alloc(sizeof(*daemon));
	bool ok = false;

	if (daemon)
		ok = init_daemon(daemon, settings, listener, error);
	if (!xp_check_memory(ok, error)) {
		xp_daemon_close(daemon);
		return NULL;
	}
	return daemon;
}

const char *xp_daemon_log_path(const struct xp_daemon *daemon)
{
	return daemon->log_path;
}

static bool add_domains(struct xp_daemon *daemon, char *lines, struct xp_error *error)
{
	struct xp_settings settings = {0}; /* its values point into the lines */

	for (size_t i = XP_FIRST_RUN_SETTING; i < XP_END_OF_SENT_SETTINGS; i++) {
		char *line = xp_next_line(&lines);

		if (line && *line)
			settings.values[i] = line;
	}
	return xp_daemon_add_domains(daemon->session, &settings, error);
}

static bool begin_new_file(struct xp_daemon *daemon, struct xp_error *error)
{
	char path[PATH_MAX];

	if (!xp_next_recording(daemon->session_dir, path, error))
		return false;
	return xp_session_rotate(daemon->session, path, error);
}

/* Another daemon's may have taken its place. */
static bool has_own_lock(const struct xp_daemon *daemon)
{
	struct stat own, named;

	return !fstat(daemon->lock_fd, &own) && stat_file(daemon, XP_LOCK_FILE, &named) &&
	       xp_is_same_file(&own, &named);
}

static bool has_own_socket(const struct xp_daemon *daemon)
{
	struct stat named;

	return stat_file(daemon, XP_SOCKET_FILE, &named) && xp_is_same_file(&daemon->socket_file, &named);
}

static bool listen_again(struct xp_daemon *daemon, struct xp_error *error)
{
	epoll_ctl(daemon->epoll_fd, EPOLL_CTL_DEL, daemon->socket_fd, NULL);
	close(daemon->socket_fd);
	if (!open_socket(daemon) || !watch(daemon, daemon->socket_fd))
		return xp_fail_errno(error, "cannot listen in %s: %s", daemon->session_dir, strerror(errno));
	return true;
}

/* So that it can be found, and never goes on sampling into a file that has no name. */
static bool restore_files(struct xp_daemon *daemon, struct xp_error *error)
{
	if (!has_own_lock(daemon) && !take_lock(daemon, error))
		return false;
	if (!has_own_socket(daemon) && !listen_again(daemon, error))
		return false;
	if (xp_session_has_lost_file(daemon->session) && !begin_new_file(daemon, error))
		return false;
	if (access(daemon->log_path, F_OK))
		daemon->reopen_log(daemon->log_path);
	xp_notifyf(&daemon->log, XP_NOTICE(DAEMON), "Files in %s were moved or removed, and new ones have been made.",
		   daemon->session_dir);
	return true;
}

/* Only at the second miss, by when an rm -r has ended, and an opcontrol --reset has sent its own request. */
static bool check_files(struct xp_daemon *daemon, struct xp_error *error)
{
	const bool had_missed = daemon->has_missed_files;

	if (xp_monotonic_ns() - daemon->checked_at < CHECK_INTERVAL_NS)
		return true;
	daemon->checked_at = xp_monotonic_ns();
	daemon->has_missed_files =
		!has_own_lock(daemon) || !has_own_socket(daemon) || xp_session_has_lost_file(daemon->session);
	if (!had_missed || !daemon->has_missed_files)
		return true;
	daemon->has_missed_files = false;
	if (restore_files(daemon, error))
		return true;
	xp_session_stop(daemon->session, NULL);
	return false;
}

static void put_status(struct xp_daemon *daemon, struct xp_buffer *text)
{
	char *status = NULL;
	size_t size;
	FILE *out = open_memstream(&status, &size);

	if (!out) {
		xp_mark_out_of_memory();
		return;
	}
	xp_session_write_status(daemon->session, out);

	const bool had_error = ferror(out);

	if (fclose(out) || had_error || !status)
		xp_mark_out_of_memory();
	else
		xp_put(text, status, size);
	free(status);
}

/* body is what follows the request's first byte. The text of its reply is appended to text. */
static bool dispatch(struct xp_daemon *daemon, enum xp_request request, char *body, struct xp_buffer *text,
		     struct xp_error *error)
{
	switch (request) {
	case XP_REQUEST_ADD_DOMAINS:
		return add_domains(daemon, body, error);
	case XP_REQUEST_START:
		return xp_session_start(daemon->session, error);
	case XP_REQUEST_STOP:
		return xp_session_stop(daemon->session, error);
	case XP_REQUEST_QUIT:
		daemon->should_quit = true;
		return xp_session_stop(daemon->session, error);
	case XP_REQUEST_DUMP:
		return xp_session_flush(daemon->session, error);
	case XP_REQUEST_NEW_FILE:
		return begin_new_file(daemon, error);
	case XP_REQUEST_STATE:
		xp_put_text(text, xp_session_is_sampling(daemon->session) ? "running" : "paused");
		return true;
	case XP_REQUEST_STATUS:
		put_status(daemon, text);
		return true;
	}
	return xp_fail(error, XP_ERROR_UNSUPPORTED,
		       "the daemon does not know that request; restart it with opcontrol --shutdown");
}

/* A reply has no place for the error's option, so the flag goes in here. These are the options that a client sends. */
static void put_error(struct xp_buffer *message, const struct xp_error *error)
{
	static const char *const flags[] = {
		[XP_OPTION_KERNELS] = "--passive-images",
		[XP_OPTION_ACTIVE] = "--active-domains",
		[XP_OPTION_PASSIVE] = "--passive-domains",
	};
	const enum xp_option option = xp_error_option(error);
	const char *flag = option < XP_COUNT(flags) ? flags[option] : NULL;
	const char *name = xp_option_name(option);
	const char *found = flag ? strstr(error->message, name) : NULL;

	if (found)
		xp_put_format(message, "%.*s%s%s", (int)(found - error->message), error->message, flag,
			      found + strlen(name));
	else
		xp_put_text(message, error->message);
}

static void answer_request(struct xp_daemon *daemon, char *request, int client)
{
	struct reply reply = {0};
	struct xp_buffer message = {0};
	struct xp_error error;

	daemon->reply = &reply;

	bool ok = dispatch(daemon, (enum xp_request)request[0], request + 1, &reply.text, &error);

	daemon->reply = NULL;
	ok = xp_check_memory(ok, &error);

	xp_put_format(&message, "%c%s", ok ? XP_REPLY_OK : XP_REPLY_ERROR, xp_buffer_text(&reply.notices));
	if (ok)
		xp_put_text(&message, xp_buffer_text(&reply.text));
	else
		put_error(&message, &error);
	if (!message.failed)
		send(client, message.data, message.size, MSG_NOSIGNAL);
	xp_buffer_free(&message);
	xp_buffer_free(&reply.notices);
	xp_buffer_free(&reply.text);
}

static void serve_pending_client(struct xp_daemon *daemon)
{
	const int client = accept4(daemon->socket_fd, NULL, NULL, SOCK_CLOEXEC);
	struct xp_buffer request = {0};

	if (client < 0)
		return;
	xp_daemon_set_timeout(client, CLIENT_TIMEOUT_SECONDS);
	if (xp_put_file(&request, client, MAX_REQUEST_SIZE) && request.size)
		answer_request(daemon, (char *)request.data, client);
	/* With no memory for the request or the reply, the client gets no answer. The recording is not harmed. */
	xp_take_out_of_memory();
	xp_buffer_free(&request);
	close(client);
}

static void handle_pending_signal(struct xp_daemon *daemon)
{
	struct signalfd_siginfo info;
	struct xp_error error;

	if (read(daemon->signal_fd, &info, sizeof(info)) != sizeof(info))
		return;
	for (size_t i = 0; i < XP_COUNT(signals); i++) {
		if (signals[i].number != (int)info.ssi_signo)
			continue;

		/* No request that a signal stands for has a body, or a text in its reply. */
		const bool ok = dispatch(daemon, signals[i].request, NULL, NULL, &error);

		if (!xp_check_memory(ok, &error))
			xp_notifyf(&daemon->log, XP_NOTICE(DAEMON_FAILED), "%s", error.message);
	}
}

static bool step(struct xp_daemon *daemon, struct xp_error *error)
{
	bool ok = xp_session_step(daemon->session, daemon->epoll_fd, -1, error);

	if (ok)
		ok = check_files(daemon, error);
	if (xp_check_memory(ok, error))
		return true;
	if (!xp_daemon_record_failure(daemon->session_dir, error))
		xp_notifyf(&daemon->log, XP_NOTICE(DAEMON_FAILED), "cannot create %s/" XP_FAILURE_FILE ": %s",
			   daemon->session_dir, strerror(errno));
	return false;
}

bool xp_daemon_serve(struct xp_daemon *daemon, void (*reopen_log)(const char *path), struct xp_error *error)
{
	struct xp_error failure;

	daemon->reopen_log = reopen_log;
	while (!daemon->should_quit) {
		if (!step(daemon, &failure)) {
			if (error)
				*error = failure;
			return false;
		}
		handle_pending_signal(daemon);
		serve_pending_client(daemon);
	}
	return true;
}

static void remove_file(const struct xp_daemon *daemon, const char *name)
{
	char path[PATH_MAX];

	if (xp_join_path(path, daemon->session_dir, name, NULL))
		unlink(path);
}

/* The lock goes last: whoever finds it free can have the session at once. */
void xp_daemon_close(struct xp_daemon *daemon)
{
	if (!daemon)
		return;
	xp_session_close(daemon->session);
	if (has_own_lock(daemon)) {
		remove_file(daemon, XP_SOCKET_FILE);
		remove_file(daemon, XP_LOCK_FILE);
	}
	xp_close_fd(daemon->socket_fd);
	xp_close_fd(daemon->signal_fd);
	xp_close_fd(daemon->epoll_fd);
	xp_close_fd(daemon->lock_fd);
	free(daemon);
}
