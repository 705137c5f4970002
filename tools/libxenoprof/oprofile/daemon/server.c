// SPDX-License-Identifier: GPL-2.0-or-later
/* The daemon: a recorder in a session directory, steered by a socket and by signals. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "oprofile/daemon/daemon.h"

enum { MAX_REQUEST = 1 << 20 };

struct xp_daemon {
	char session_dir[PATH_MAX], log_path[PATH_MAX];
	int lock, socket, signals, epoll;
	struct xp_recorder *recorder;
	struct xp_notifier notifier;
	FILE *reply; /* while a request is in hand */
	bool quit;
};

static void pass_notice(void *context, const char *text)
{
	const struct xp_daemon *daemon = context;

	if (daemon->reply)
		fprintf(daemon->reply, "!%s\n", text);
	xp_notifyf(&daemon->notifier, XP_NOTICE(OTHER), "%s", text);
}

static bool take_lock(struct xp_daemon *daemon, struct xp_error *error)
{
	struct flock lock = {.l_type = F_WRLCK};
	char path[PATH_MAX];

	if (!xp_make_directories(daemon->session_dir, error) ||
	    !xp_join_path(path, daemon->session_dir, XP_LOCK_FILE, error))
		return false;

	const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0644);

	if (fd < 0)
		return xp_fail(error, XP_ERROR_TODO,
			       "cannot create %s: %s. Run as root, or give another --session-dir.", path,
			       strerror(errno));
	if (fcntl(fd, F_SETLK, &lock)) {
		close(fd);
		return xp_fail(error, XP_ERROR_TODO,
			       "a daemon (pid %d) is running already; end it with opcontrol --shutdown",
			       xp_daemon_pid(daemon->session_dir));
	}
	daemon->lock = fd;
	if (!xp_daemon_ended_well(daemon->session_dir, error))
		xp_notifyf(&daemon->notifier, XP_NOTICE(OTHER), "Last time, %s", error->message);
	return (!ftruncate(fd, 0) && dprintf(fd, "%d\n", getpid()) > 0) ||
	       xp_fail(error, XP_ERROR_TODO, "cannot write %s: %s. Free some space, or give another --session-dir.",
		       path, strerror(errno));
}

/* Images pair up with the passive domains by position, unless they say DOMAIN=FILE. */
static bool pair_images(const struct xp_settings *settings, struct xp_list *pairs, struct xp_error *error)
{
	struct xp_list domains, images = {0};
	struct xp_buffer text = {0};
	bool ok = (xp_list_split(&domains, settings->values[XP_SET_PASSIVE]) &&
		   xp_list_split(&images, settings->values[XP_SET_PASSIVE_IMAGES])) ||
		  xp_no_memory(error);

	for (size_t i = 0; ok && i < images.words.count; i++) {
		const char *image = images.words.items[i];

		if (image[strcspn(image, "=/")] == '=')
			xp_put_format(&text, "%s,", image);
		else if (i < domains.words.count && strcmp(domains.words.items[i], "all") != 0)
			xp_put_format(&text, "%s=%s,", domains.words.items[i], image);
		else
			ok = xp_fail(error, XP_ERROR_TODO,
				     "the image %s has no domain to go with. List one in --passive-domains for each "
				     "image, or write DOMAIN=FILE.",
				     image);
	}
	ok = ok && ((!text.failed && xp_list_split(pairs, xp_buffer_text(&text)) && xp_push(&pairs->words)) ||
		    xp_no_memory(error));
	xp_list_free(&domains);
	xp_list_free(&images);
	xp_buffer_free(&text);
	return ok;
}

static unsigned int number_of(const char *text)
{
	return text ? (unsigned int)strtoul(text, NULL, 0) : 0;
}

static const char *image_of(const char *text)
{
	return text && strcmp(text, "none") != 0 ? text : NULL;
}

static struct xp_record_options options_of(struct xp_daemon *daemon, const struct xp_settings *settings,
					   const struct xp_list *images)
{
	char *const *values = settings->values;

	return (struct xp_record_options){
		.hz = number_of(values[XP_SET_RATE]),
		.events = (const char *const *)settings->events,
		.depth = number_of(values[XP_SET_CALLGRAPH]),
		.guest_stacks = values[XP_SET_GUEST_STACKS],
		.active = values[XP_SET_ACTIVE],
		.passive = values[XP_SET_PASSIVE],
		.hide_xen = values[XP_SET_HIDE_XEN],
		.images = {.xen = image_of(values[XP_SET_XEN]), .kernels = images->words.items},
		.own_kernel = image_of(values[XP_SET_VMLINUX]),
		.separate = settings->separate,
		.cpu_ring_samples = number_of(values[XP_SET_BUFFER_SIZE]),
		.vcpu_ring_samples = number_of(values[XP_SET_CPU_BUFFER_SIZE]),
		.listener = {pass_notice, daemon},
		.introspect = values[XP_SET_INTROSPECT],
		.image_filter = values[XP_SET_IMAGE_FILTER],
	};
}

static bool open_recorder(struct xp_daemon *daemon, const struct xp_settings *settings, struct xp_error *error)
{
	struct xp_list images = {0};
	char output[PATH_MAX];

	if (pair_images(settings, &images, error) && xp_next_recording(daemon->session_dir, output, error)) {
		struct xp_record_options options = options_of(daemon, settings, &images);

		options.output = output;
		daemon->recorder = xp_recorder_open(&options, error);
	}
	xp_list_free(&images);
	return daemon->recorder && xp_recorder_flush(daemon->recorder, error);
}

static bool add_domains(struct xp_daemon *daemon, char *lines, struct xp_error *error)
{
	struct xp_settings settings = {0};
	struct xp_list images = {0};

	for (size_t i = XP_NR_STORED; i < XP_NR_SETTINGS; i++) {
		char *line = xp_next_line(&lines);

		settings.values[i] = line && *line ? line : NULL;
	}
	if (settings.values[XP_SET_RATE] || settings.values[XP_SET_INTROSPECT])
		return xp_fail(error, XP_ERROR_TODO,
			       "a daemon is running, and --rate and --introspect are for a new one. First run: "
			       "opcontrol --shutdown");

	bool ok = pair_images(&settings, &images, error);

	if (ok) {
		const struct xp_record_options options = options_of(daemon, &settings, &images);

		ok = xp_recorder_add_domains(daemon->recorder, &options, error);
	}
	xp_list_free(&images);
	return ok;
}

static bool open_inputs(struct xp_daemon *daemon, struct xp_error *error)
{
	const mode_t mask = umask(077);
	sigset_t signals;

	daemon->socket = xp_daemon_socket(daemon->session_dir, true);
	umask(mask);

	sigemptyset(&signals);
	for (const int *number = (const int[]){SIGUSR1, SIGUSR2, SIGHUP, SIGTERM, SIGINT, 0}; *number; number++)
		sigaddset(&signals, *number);
	if (daemon->socket < 0 || pthread_sigmask(SIG_BLOCK, &signals, NULL) ||
	    (daemon->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)) < 0 ||
	    (daemon->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
	    epoll_ctl(daemon->epoll, EPOLL_CTL_ADD, daemon->socket, &(struct epoll_event){.events = EPOLLIN}) ||
	    epoll_ctl(daemon->epoll, EPOLL_CTL_ADD, daemon->signals, &(struct epoll_event){.events = EPOLLIN}))
		return xp_fail(error, XP_ERROR_TODO, "cannot listen in %s: %s", daemon->session_dir, strerror(errno));
	return true;
}

struct xp_daemon *xp_daemon_open(const struct xp_settings *settings, const struct xp_notifier *notifier,
				 struct xp_error *error)
{
	struct xp_daemon *daemon = calloc(1, sizeof(*daemon));

	if (!daemon) {
		(void)xp_no_memory(error);
		return NULL;
	}
	daemon->lock = daemon->socket = daemon->signals = daemon->epoll = -1;
	daemon->notifier = *notifier;
	snprintf(daemon->session_dir, sizeof(daemon->session_dir), "%s", xp_settings_session_dir(settings));

	/* Signals are blocked before libxenstore starts its thread, which inherits the mask. */
	if (xp_join_path(daemon->log_path, daemon->session_dir, "samples/oprofiled.log", error) &&
	    take_lock(daemon, error) && open_inputs(daemon, error) && open_recorder(daemon, settings, error))
		return daemon;
	xp_daemon_close(daemon);
	return NULL;
}

const char *xp_daemon_log_path(const struct xp_daemon *daemon)
{
	return daemon->log_path;
}

static bool carry_out(struct xp_daemon *daemon, char *text, FILE *out, struct xp_error *error)
{
	const enum xp_request request = (enum xp_request)text[0];
	char path[PATH_MAX];

	switch (request) {
	case XP_REQUEST_ADD_DOMAINS:
		return add_domains(daemon, text + 1, error);
	case XP_REQUEST_START:
		return xp_recorder_start(daemon->recorder, error);
	case XP_REQUEST_QUIT:
	case XP_REQUEST_STOP:
		daemon->quit |= request == XP_REQUEST_QUIT;
		return xp_recorder_stop(daemon->recorder, error);
	case XP_REQUEST_DUMP:
		return xp_recorder_flush(daemon->recorder, error);
	case XP_REQUEST_NEW_FILE:
		return xp_next_recording(daemon->session_dir, path, error) &&
		       xp_recorder_rotate(daemon->recorder, path, error);
	case XP_REQUEST_STATE:
		fputs(xp_recorder_is_sampling(daemon->recorder) ? "running" : "paused", out);
		return true;
	case XP_REQUEST_STATUS:
		xp_recorder_write_status(daemon->recorder, out);
		return true;
	}
	return xp_fail(error, XP_ERROR_TODO,
		       "the daemon does not know that request; restart it with opcontrol --shutdown");
}

static void answer(struct xp_daemon *daemon, int client)
{
	const struct timeval patience = {.tv_sec = 1};
	struct xp_buffer request = {0};
	char *notices = NULL, *text = NULL;
	size_t notices_size, text_size;
	struct xp_error error;

	setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
	setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	if (!xp_put_file(&request, client, MAX_REQUEST) || !request.size) {
		xp_buffer_free(&request);
		return;
	}

	FILE *out = open_memstream(&text, &text_size);

	daemon->reply = open_memstream(&notices, &notices_size);
	if (out && daemon->reply) {
		const bool ok = carry_out(daemon, (char *)request.data, out, &error);
		struct xp_buffer reply = {0};

		fflush(out);
		fflush(daemon->reply);
		xp_put_format(&reply, "%c%s%s", ok ? '+' : '-', notices, ok ? text : error.message);
		send(client, reply.data, reply.size, MSG_NOSIGNAL);
		xp_buffer_free(&reply);
	}
	if (out)
		fclose(out);
	if (daemon->reply)
		fclose(daemon->reply);
	daemon->reply = NULL;
	xp_buffer_free(&request);
	free(text);
	free(notices);
}

static void obey(struct xp_daemon *daemon, uint32_t number)
{
	const enum xp_request request = number == SIGUSR1   ? XP_REQUEST_START
					: number == SIGUSR2 ? XP_REQUEST_STOP
					: number == SIGHUP  ? XP_REQUEST_NEW_FILE
							    : XP_REQUEST_QUIT;
	struct xp_error error;

	if (!carry_out(daemon, (char[]){(char)request, 0}, NULL, &error))
		xp_notifyf(&daemon->notifier, XP_NOTICE(OTHER), "%s", error.message);
}

static void leave_last_words(const struct xp_daemon *daemon, const struct xp_error *error)
{
	struct xp_error unused;
	char path[PATH_MAX];

	if (xp_join_path(path, daemon->session_dir, XP_FAILURE_FILE, &unused) && symlink(error->message, path) &&
	    symlink("its disk is full. Free some space, and start it again.", path))
		xp_notifyf(&daemon->notifier, XP_NOTICE(OTHER), "cannot create %s: %s", path, strerror(errno));
}

bool xp_daemon_serve(struct xp_daemon *daemon, struct xp_error *error)
{
	while (!daemon->quit) {
		struct signalfd_siginfo signal;

		if (!xp_recorder_step(daemon->recorder, daemon->epoll, -1, error)) {
			leave_last_words(daemon, error);
			return false;
		}
		if (read(daemon->signals, &signal, sizeof(signal)) == sizeof(signal))
			obey(daemon, signal.ssi_signo);

		const int client = accept4(daemon->socket, NULL, NULL, SOCK_CLOEXEC);

		if (client >= 0) {
			answer(daemon, client);
			close(client);
		}
	}
	return true;
}

/* The lock goes last: whoever finds it free can have the session at once. */
void xp_daemon_close(struct xp_daemon *daemon)
{
	struct xp_error unused;
	char path[PATH_MAX];

	if (!daemon)
		return;
	xp_recorder_close(daemon->recorder);
	if (daemon->socket >= 0 && xp_join_path(path, daemon->session_dir, XP_SOCKET_FILE, &unused))
		unlink(path);
	if (daemon->lock >= 0 && xp_join_path(path, daemon->session_dir, XP_LOCK_FILE, &unused))
		unlink(path);

	const int descriptors[] = {daemon->socket, daemon->signals, daemon->epoll, daemon->lock};

	for (size_t i = 0; i < XP_COUNT(descriptors); i++)
		if (descriptors[i] >= 0)
			close(descriptors[i]);
	free(daemon);
}
