// SPDX-License-Identifier: GPL-2.0-or-later
/* oprofiled: returns once the daemon is ready, or has said why it cannot be. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "options.h"

static struct xp_settings settings;

static void take(int code, const char *value)
{
	take_setting(&settings, code, value);
}

/* Returns, in the child only, a descriptor through which to say that it is ready. */
static int leave_parent(void)
{
	int ends[2];
	char ready;

	/* A caller that reads our output must not wait for a daemon that has inherited its pipe. */
	closefrom(STDERR_FILENO + 1);

	const pid_t child = pipe2(ends, O_CLOEXEC) ? -1 : fork();

	if (child < 0)
		cli_die("cannot start: %s", strerror(errno));
	close(ends[!!child]);
	if (!child) {
		setsid();
		return ends[1];
	}
	if (read(ends[0], &ready, 1) == 1)
		exit(0);
	waitpid(child, NULL, 0);
	exit(1);
}

static bool leave_terminal(const char *log_path, struct xp_error *error)
{
	const int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0600),
		  null = open("/dev/null", O_RDONLY);

	if (log < 0 || null < 0 || chdir("/"))
		return xp_fail(error, XP_ERROR_TODO, "cannot open %s: %s", log_path, strerror(errno));
	dup2(null, STDIN_FILENO);
	dup2(log, STDOUT_FILENO);
	dup2(log, STDERR_FILENO);
	close(null);
	close(log);
	return true;
}

int main(int argc, const char **argv)
{
	static const struct poptOption options[] = {
		{NULL, 0, POPT_ARG_INCLUDE_TABLE, setting_options, 0, "Settings:", NULL}, CLI_END};
	struct xp_error error;

	cli_parse(
		&(struct cli_syntax){
			.options = options,
			.usage = "[SETTING]...",
			.examples = "  oprofiled --passive-domains=all && kill -USR1 $(cat /var/lib/oprofile/lock)\n",
			.take = take},
		argc, argv);
	signal(SIGPIPE, SIG_IGN);

	const int parent = leave_parent();
	struct xp_daemon *daemon = xp_daemon_open(&settings, &cli_notifier, &error);
	bool ok = daemon && leave_terminal(xp_daemon_log_path(daemon), &error) &&
		  (write(parent, "", 1) == 1 ||
		   xp_fail(&error, XP_ERROR_TODO, "the program that started the daemon has gone"));

	close(parent);
	ok = ok && xp_daemon_serve(daemon, &error);
	xp_daemon_close(daemon);
	cli_check(ok, &error);
	return 0;
}
