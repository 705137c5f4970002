// SPDX-License-Identifier: GPL-2.0-or-later
/* The clock, and helper processes. */
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "base/system.h"

uint64_t xp_monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return (uint64_t)now.tv_sec * XP_NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

int xp_fork_helper(int fd)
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
