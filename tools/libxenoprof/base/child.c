// SPDX-License-Identifier: GPL-2.0-or-later
/* Helper processes. */
#include <signal.h>
#include <unistd.h>

#include "base/base.h"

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
