// SPDX-License-Identifier: GPL-2.0-or-later
/* oprofiled: leaves the daemon in the background, and exits once that is ready or has said why it cannot be. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "options.h"

enum { READ_END, WRITE_END };

static struct xp_settings *settings;

static void handle_option(int code, const char *value)
{
	apply_setting_option(settings, code, value);
}

static const struct poptOption options[] = {CLI_GROUP("Settings", setting_options), CLI_END};

static const struct cli_syntax syntax = {
	.usage = "[SETTING]...",
	.summary = "run the daemon that opcontrol talks to",
	.options = options,
	.examples = {{"Start the daemon without opcontrol.", "oprofiled --passive-domains=all"},
		     {"Have it start sampling.", "kill -USR1 $(cat /var/lib/oprofile/lock)"}},
	.handle_option = handle_option,
};

/* A byte means that the child is ready. The end of the pipe means that it has failed, and is saying why. */
static int wait_for_child(pid_t child, int ready_fd)
{
	char byte;

	if (read(ready_fd, &byte, 1) == 1)
		return EXIT_SUCCESS;
	waitpid(child, NULL, 0);
	return EXIT_FAILURE;
}

/* Only the child returns. It gets the pipe through which to say that it is ready. */
static int fork_daemon(void)
{
	int ready_pipe[2];

	/* A caller that reads our output must not wait for a daemon that has inherited its pipe. */
	closefrom(STDERR_FILENO + 1);
	if (pipe2(ready_pipe, O_CLOEXEC))
		cli_die("cannot start: %s", strerror(errno));

	const pid_t child = fork();

	if (child < 0)
		cli_die("cannot start: %s", strerror(errno));
	if (child > 0) {
		close(ready_pipe[WRITE_END]);
		exit(wait_for_child(child, ready_pipe[READ_END]));
	}
	close(ready_pipe[READ_END]);
	setsid();
	return ready_pipe[WRITE_END];
}

/* Sets errno. */
static bool open_log(const char *path)
{
	const int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600);

	if (log < 0)
		return false;
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	close(log);
	return true;
}

static void reopen_log(const char *path)
{
	if (!open_log(path))
		cli_say("cannot open %s: %s", path, strerror(errno));
}

static bool detach_from_terminal(const char *log_path, struct xp_error *error)
{
	const int null = open("/dev/null", O_RDONLY);

	if (null < 0 || chdir("/") || !open_log(log_path)) {
		cli_set_error(error, XP_ERROR_SYSTEM, "cannot open %s: %s", log_path, strerror(errno));
		return false;
	}
	dup2(null, STDIN_FILENO);
	close(null);
	return true;
}

static bool run_daemon(struct xp_daemon *daemon, int ready_fd, struct xp_error *error)
{
	if (!detach_from_terminal(xp_daemon_log_path(daemon), error))
		return false;
	if (write(ready_fd, "", 1) != 1) {
		cli_set_error(error, XP_ERROR_SYSTEM, "the program that started the daemon has gone");
		return false;
	}
	close(ready_fd);
	return xp_daemon_serve(daemon, reopen_log, error);
}

int main(int argc, const char **argv)
{
	struct xp_error error;

	cli_set_flag(XP_OPTION_KERNELS, "--passive-images");
	cli_set_flag(XP_OPTION_PASSIVE, "--passive-domains");
	settings = xp_settings_open(false, &error);
	cli_check(settings != NULL, &error);
	cli_parse(&syntax, argc, argv);
	signal(SIGPIPE, SIG_IGN);

	const int ready_fd = fork_daemon();
	struct xp_daemon *daemon = xp_daemon_open(settings, &cli_listener, &error);

	cli_check(daemon != NULL, &error);

	const bool ok = run_daemon(daemon, ready_fd, &error);

	xp_daemon_close(daemon);
	xp_settings_close(settings);
	cli_check(ok, &error);
	return EXIT_SUCCESS;
}
