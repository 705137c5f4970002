// SPDX-License-Identifier: GPL-2.0-or-later
/* The clocks, processes, and interruptions. */
#include <dirent.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/system.h"
#include "base/text.h"

static atomic_bool is_interrupted;

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * XP_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t xp_monotonic_ns(void)
{
	return read_clock(CLOCK_MONOTONIC_RAW);
}

uint64_t xp_unix_ns(void)
{
	return read_clock(CLOCK_REALTIME);
}

void xp_interrupt(void)
{
	is_interrupted = true;
}

bool xp_is_interrupted(void)
{
	return is_interrupted;
}

static pid_t fork_with_only(int fd)
{
	const pid_t pid = fork();
	sigset_t all;

	if (pid)
		return pid;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	if (dup2(fd, 0) < 0)
		_exit(1);
	closefrom(1);
	return 0;
}

pid_t xp_fork_helper(int type, int *socket)
{
	int ends[2];

	if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends))
		return -1;

	const pid_t pid = fork_with_only(ends[1]);

	if (!pid)
		return 0;
	close(ends[1]);
	if (pid < 0)
		close(ends[0]);
	else
		*socket = ends[0];
	return pid;
}

struct xp_pids xp_list_processes(void)
{
	struct xp_pids pids = {0};
	DIR *proc = opendir("/proc");

	if (!proc) {
		xp_mark_if_enomem();
		return pids;
	}
	for (const struct dirent *entry = readdir(proc); entry; entry = readdir(proc)) {
		uint64_t number;

		if (!xp_parse_number(entry->d_name, 10, INT_MAX, &number))
			continue;

		pid_t *pid = xp_push(&pids);

		if (pid)
			*pid = (pid_t)number;
	}
	closedir(proc);
	return pids;
}
