// SPDX-License-Identifier: GPL-2.0-or-later
/* Forks helpers, and keeps count of their CPU time. */
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/helpers.h"
#include "base/system.h"

/* More than a host has guests, each of which may have a reader. */
enum { MAX_HELPERS = 4096 };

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

/* A helper that has not been seen to be reaped, and its CPU time when it was last looked at. */
struct helper {
	pid_t pid;
	uint64_t cpu_ns;
};

/* Linux adds a child's time to its parent's only once it is reaped, and then that of a recorded command too. */
static struct {
	pthread_mutex_t lock;
	struct helper items[MAX_HELPERS];
	size_t count;
	uint64_t cpu_ns; /* of all that there have been */
} helpers = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool read_child_clock(pid_t pid, uint64_t *cpu_ns)
{
	struct timespec time;
	siginfo_t info;
	clockid_t clock;

	if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT))
		return false;
	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &time))
		return false;
	*cpu_ns = xp_timespec_ns(time);
	return true;
}

/* Under the lock. */
static void update_helpers(void)
{
	for (size_t i = helpers.count; i--;) {
		struct helper *helper = &helpers.items[i];
		uint64_t cpu_ns;

		if (!read_child_clock(helper->pid, &cpu_ns) || cpu_ns < helper->cpu_ns) {
			*helper = helpers.items[--helpers.count];
			continue;
		}
		helpers.cpu_ns += cpu_ns - helper->cpu_ns;
		helper->cpu_ns = cpu_ns;
	}
}

static void add_helper(pid_t pid)
{
	pthread_mutex_lock(&helpers.lock);
	if (helpers.count == MAX_HELPERS)
		update_helpers();
	if (helpers.count < MAX_HELPERS)
		helpers.items[helpers.count++] = (struct helper){.pid = pid};
	pthread_mutex_unlock(&helpers.lock);
}

uint64_t xp_own_cpu_ns(void)
{
	struct timespec own = {0};

	clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
	pthread_mutex_lock(&helpers.lock);
	update_helpers();

	const uint64_t cpu_ns = xp_timespec_ns(own) + helpers.cpu_ns;

	pthread_mutex_unlock(&helpers.lock);
	return cpu_ns;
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
	if (pid < 0) {
		close(ends[0]);
		return pid;
	}
	*socket = ends[0];
	add_helper(pid);
	return pid;
}
