// SPDX-License-Identifier: GPL-2.0-or-later
/* The clocks, processes, namespaces and interruptions. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/system.h"
#include "base/text.h"

/* The inodes of the namespaces that Linux begins with: PROC_*_INIT_INO. */
#define FIRST_USER_NAMESPACE 0xeffffffdU
#define FIRST_PID_NAMESPACE 0xeffffffcU
#define FIRST_TIME_NAMESPACE 0xeffffffaU

static atomic_bool is_interrupted;
/* How far a time namespace has moved this process's monotonic clocks. */
static uint64_t clock_shift;

static bool is_in_namespace(const char *link, ino_t first)
{
	struct stat status;

	return !stat(link, &status) && status.st_ino != first;
}

/* A kernel without PID namespaces has no such link. */
bool xp_has_first_pids(void)
{
	return !access("/proc/self", F_OK) && !is_in_namespace("/proc/self/ns/pid", FIRST_PID_NAMESPACE);
}

bool xp_is_in_user_namespace(void)
{
	return is_in_namespace("/proc/self/ns/user", FIRST_USER_NAMESPACE);
}

bool xp_is_root(void)
{
	return geteuid() == 0 && !xp_is_in_user_namespace();
}

bool xp_process_exists(uint32_t pid)
{
	return pid && pid <= INT_MAX && (getpgid((pid_t)pid) >= 0 || errno != ESRCH);
}

size_t xp_descriptor_limit(void)
{
	return (size_t)MAX(sysconf(_SC_OPEN_MAX), 0);
}

/* What follows a label in a small file of /proc, or NULL. It allocates nothing, since a clock cannot fail. */
static char *read_after(const char *path, const char *label, char *text, size_t size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	const ssize_t length = read(fd, text, size - 1);

	close(fd);
	text[MAX(length, 0)] = 0;

	char *found = strstr(text, label);

	return found ? found + strlen(label) : NULL;
}

long xp_descriptor_info(int fd, const char *name)
{
	char path[64], label[32], text[512];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	snprintf(label, sizeof(label), "\n%s:", name);

	const char *value = read_after(path, label, text, sizeof(text));

	return value ? strtol(value, NULL, 10) : -1;
}

static void find_clock_shift(void)
{
	const int cause = errno;
	char text[256];
	char *rest = NULL;

	if (is_in_namespace("/proc/self/ns/time", FIRST_TIME_NAMESPACE))
		rest = read_after("/proc/self/timens_offsets", "monotonic", text, sizeof(text));
	if (rest) {
		clock_shift = (uint64_t)strtoll(rest, &rest, 10) * XP_NS_PER_SECOND;
		clock_shift += strtoull(rest, NULL, 10);
	}
	errno = cause;
}

uint64_t xp_timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * XP_NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return xp_timespec_ns(now);
}

uint64_t xp_monotonic_ns(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_clock_shift);
	return read_clock(CLOCK_MONOTONIC_RAW) - clock_shift;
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

struct xp_pids xp_list_ids(const char *directory)
{
	struct xp_pids pids = {0};
	DIR *proc = opendir(directory);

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

struct xp_pids xp_list_processes(void)
{
	return xp_list_ids("/proc");
}
