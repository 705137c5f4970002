// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts and ends the command that record runs. */
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"

/* How long it has to end after each signal. */
#define PATIENCE_NS (2 * CLI_NS_PER_SECOND)
enum { CHECK_MS = 20 };

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return !stat(path, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool goes_to_standard_output(const char *output)
{
	return !strcmp(output, "-") || (is_same_file(output, "/proc/self/fd/1") && !is_same_file(output, "/dev/null"));
}

/* The command gets back the signal that this program ignores. Returns an errno. */
static int spawn(struct child *child, const char *const *command, const char *output)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t defaults;

	sigemptyset(&defaults);
	sigaddset(&defaults, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &defaults);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);

	int cause = 0;

	if (goes_to_standard_output(output))
		cause = posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	if (!cause)
		cause = posix_spawnp(&child->pid, command[0], &actions, &attributes, (char *const *)command, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return cause;
}

bool child_spawn(struct child *child, const char *const *command, const char *output, struct xp_error *error)
{
	if (cli_stop_signal()) {
		cli_set_error(error, XP_ERROR_SYSTEM, "interrupted before %s was run. Nothing was recorded.",
			      command[0]);
		return false;
	}
	if (strchr(command[0], '/') && is_same_file(command[0], output)) {
		cli_set_error(error, XP_ERROR_INVALID,
			      "writing %s would destroy an input of this command. Name another file.", output);
		return false;
	}

	const int cause = spawn(child, command, output);

	if (cause) {
		child->pid = 0;
		cli_set_error(error, XP_ERROR_SYSTEM, "cannot run %s: %s. Nothing was recorded.", command[0],
			      strerror(cause));
	}
	return !cause;
}

bool child_reap(struct child *child)
{
	int status;

	if (!child->pid || waitpid(child->pid, &status, WNOHANG) != child->pid)
		return false;
	child->pid = 0;
	child->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : CLI_SIGNALLED_STATUS + WTERMSIG(status);
	return true;
}

static void wait_a_little(struct child *child)
{
	const uint64_t end = cli_now_ns() + PATIENCE_NS;

	while (!child_reap(child) && cli_now_ns() < end)
		poll(NULL, 0, CHECK_MS);
}

void child_interrupt(struct child *child)
{
	if (!child->pid)
		return;
	if (!cli_stop_came_from_terminal())
		kill(child->pid, cli_stop_signal());
	wait_a_little(child);
	if (child->pid && cli_stop_signal() != SIGTERM) {
		kill(child->pid, SIGTERM);
		wait_a_little(child);
	}
	if (!child->pid)
		return;
	cli_say("The command (pid %d) has been told to end, and is still running.", child->pid);
	child->exit_status = CLI_SIGNALLED_STATUS + cli_stop_signal();
}
