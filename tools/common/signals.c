// SPDX-License-Identifier: GPL-2.0-or-later
/* The handlers of signals. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

#include "cli.h"

/* timeout and sudo each pass one signal on twice. */
#define ECHO_NS CLI_NS_PER_SECOND

static int wake_fd = -1;
static atomic_int stop_signal;
static atomic_bool is_from_terminal;
static _Atomic uint64_t stopped_at;

static void die_tidily(int number)
{
	xp_remove_temporary_files(); /* NOLINT(bugprone-signal-handler): it makes only system calls. */
	signal(number, SIG_DFL);
	raise(number);
}

static bool is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

void cli_tidy_at_end(void)
{
	static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

	atexit(xp_remove_temporary_files);
	for (size_t i = 0; i < CLI_COUNT(numbers); i++)
		if (!is_ignored(numbers[i]))
			signal(numbers[i], die_tidily);
}

static void ask_to_stop(int number, const siginfo_t *info)
{
	if (stop_signal && cli_now_ns() - stopped_at >= ECHO_NS)
		die_tidily(number);
	if (stop_signal)
		return;
	stopped_at = cli_now_ns();
	is_from_terminal = info->si_code == SI_KERNEL;
	stop_signal = number;
	xp_interrupt();
}

static void wake_up(int number, siginfo_t *info, void *context)
{
	const int cause = errno;

	(void)context;
	if (number != SIGCHLD)
		ask_to_stop(number, info);
	eventfd_write(wake_fd, 1);
	errno = cause;
}

static void catch_signal(int number)
{
	const struct sigaction action = {.sa_sigaction = wake_up, .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP};
	sigset_t signals;

	sigaction(number, &action, NULL);
	sigemptyset(&signals);
	sigaddset(&signals, number);
	sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

int cli_catch_stop_signals(void)
{
	wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (wake_fd < 0)
		cli_die("cannot watch for signals: %s", strerror(errno));
	catch_signal(SIGINT);
	catch_signal(SIGTERM);
	catch_signal(SIGCHLD);
	/* Unless under nohup. */
	if (!is_ignored(SIGHUP))
		catch_signal(SIGHUP);
	return wake_fd;
}

int cli_stop_signal(void)
{
	return stop_signal;
}

bool cli_stop_came_from_terminal(void)
{
	return is_from_terminal;
}
