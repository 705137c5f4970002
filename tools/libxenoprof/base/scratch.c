// SPDX-License-Identifier: GPL-2.0-or-later
/* Makes temporary files and directories, and their janitors. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/helpers.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/system.h"

enum { MAX_REMOVALS = 10, REMOVAL_PAUSE_US = 100000 };

/* Each janitor's socket + 1, or 0, for a signal handler to read. One that finds no place works unawaited. */
static atomic_int sockets[16];

static void swap_socket(int from, int to)
{
	for (size_t i = 0; i < XP_COUNT(sockets); i++) {
		int expected = from + 1;

		if (atomic_compare_exchange_strong(&sockets[i], &expected, to + 1))
			return;
	}
}

/* Nothing is ever sent, so this returns when the other end is shut. */
static void wait_for_hangup(int socket)
{
	char byte;

	while (TEMP_FAILURE_RETRY(read(socket, &byte, sizeof(byte))) > 0)
		continue;
}

/* A program that the parent has left running may still be adding to a directory. */
static _Noreturn void run_janitor(const char *path)
{
	wait_for_hangup(STDIN_FILENO);
	for (int i = 0; i < MAX_REMOVALS && !xp_remove_tree(path, NULL); i++)
		usleep(REMOVAL_PAUSE_US);
	_exit(EXIT_SUCCESS);
}

static bool spawn_janitor(struct xp_scratch *scratch)
{
	scratch->janitor = xp_fork_helper(SOCK_STREAM, &scratch->socket);
	if (!scratch->janitor)
		run_janitor(scratch->path);
	if (scratch->janitor < 0)
		return false;
	swap_socket(-1, scratch->socket);
	return true;
}

static int make_file(char *path)
{
	return mkostemp(path, O_CLOEXEC);
}

static int make_directory(char *path)
{
	return mkdtemp(path) ? 0 : -1;
}

static int make_with_janitor(struct xp_scratch *scratch, int (*make)(char *path))
{
	const int made = make(scratch->path);

	if (made < 0 || spawn_janitor(scratch))
		return made;

	const int cause = errno;

	if (make == make_file)
		close(made);
	remove(scratch->path);
	errno = cause;
	return -1;
}

/* No signal comes between the making and the janitor. */
static int open_scratch(struct xp_scratch *scratch, const char *prefix, int (*make)(char *path))
{
	sigset_t all, original;

	scratch->path = xp_asprintf("%s" XP_SCRATCH_SUFFIX, prefix);
	if (!scratch->path)
		return -1;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);

	const int made = make_with_janitor(scratch, make);

	pthread_sigmask(SIG_SETMASK, &original, NULL);
	if (made < 0) {
		free(scratch->path);
		*scratch = (struct xp_scratch){0};
	}
	return made;
}

const char *xp_temporary_directory(void)
{
	const char *given = getenv("TMPDIR");

	return given && *given ? given : P_tmpdir;
}

int xp_scratch_file(struct xp_scratch *scratch, const char *prefix)
{
	return open_scratch(scratch, prefix, make_file);
}

bool xp_scratch_directory(struct xp_scratch *scratch, const char *prefix)
{
	return open_scratch(scratch, prefix, make_directory) >= 0;
}

/* Returns once it has done its work. */
static void dismiss_janitor(int socket)
{
	shutdown(socket, SHUT_WR);
	wait_for_hangup(socket);
}

void xp_scratch_close(struct xp_scratch *scratch)
{
	if (!scratch->path)
		return;
	dismiss_janitor(scratch->socket);
	swap_socket(scratch->socket, -1);
	close(scratch->socket);
	TEMP_FAILURE_RETRY(waitpid(scratch->janitor, NULL, 0));
	free(scratch->path);
	*scratch = (struct xp_scratch){0};
}

void xp_remove_temporary_files(void)
{
	for (size_t i = 0; i < XP_COUNT(sockets); i++) {
		const int socket = atomic_load(&sockets[i]) - 1;

		if (socket >= 0)
			dismiss_janitor(socket);
	}
}
