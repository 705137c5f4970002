// SPDX-License-Identifier: GPL-2.0-or-later
/* A daemon is a process called oprofiled that has a file called "lock" open. That file's path gives its directory. */
#include <unistd.h>

#include "oprofile/daemon/finder.h"
#include "oprofile/daemon/protocol.h"

#define DELETED " (deleted)"

enum { MAX_PROC_FILE_SIZE = 1 << 22, PROC_PATH_SIZE = 64 };

static bool read_proc_file(pid_t pid, const char *name, struct xp_buffer *text)
{
	char path[PROC_PATH_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	return xp_put_path(text, path, MAX_PROC_FILE_SIZE);
}

/* A zombie has no command line. */
bool xp_daemon_is_alive(pid_t pid)
{
	struct xp_buffer name = {0};
	struct xp_buffer command = {0};
	const bool is_alive = read_proc_file(pid, "comm", &name) && !strcmp(xp_buffer_text(&name), "oprofiled\n") &&
			      read_proc_file(pid, "cmdline", &command) && command.size;

	xp_buffer_free(&name);
	xp_buffer_free(&command);
	return is_alive;
}

/* In a container, its paths would mean something else. */
static bool is_ours(pid_t pid)
{
	char path[PROC_PATH_SIZE];
	struct stat process, its_root, root;

	snprintf(path, sizeof(path), "/proc/%d", pid);
	if (stat(path, &process) || process.st_uid != geteuid())
		return false;
	snprintf(path, sizeof(path), "/proc/%d/root", pid);
	return !stat(path, &its_root) && !stat("/", &root) && xp_is_same_file(&its_root, &root);
}

static bool cut_suffix(char *text, const char *suffix)
{
	const size_t length = strlen(text);

	if (length < strlen(suffix) || strcmp(text + length - strlen(suffix), suffix) != 0)
		return false;
	text[length - strlen(suffix)] = 0;
	return true;
}

static bool find_directory(pid_t pid, char directory[PATH_MAX])
{
	struct xp_paths descriptors = {0};
	char path[PROC_PATH_SIZE];
	bool is_found = false;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	xp_list_directory(path, &descriptors, NULL);
	for (size_t i = 0; !is_found && i < descriptors.names.count; i++) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%s", pid, descriptors.names.items[i]);

		const ssize_t length = readlink(path, directory, PATH_MAX - 1);

		directory[MAX(length, 0)] = 0;
		cut_suffix(directory, DELETED);
		is_found = cut_suffix(directory, "/" XP_LOCK_FILE);
	}
	xp_paths_free(&descriptors);
	return is_found;
}

static bool has_same_home(pid_t pid)
{
	const char *home = getenv("HOME");
	struct xp_buffer environment = {0};
	const char *its_home = "";

	read_proc_file(pid, "environ", &environment);
	for (size_t at = 0; at < environment.size; at += strlen((char *)environment.data + at) + 1)
		if (!strncmp((char *)environment.data + at, "HOME=", strlen("HOME=")))
			its_home = (char *)environment.data + at + strlen("HOME=");

	const bool is_same = !strcmp(home ? home : "", its_home);

	xp_buffer_free(&environment);
	return is_same;
}

/* /proc gives a path with no links in it, and the directory itself may have gone. */
static bool is_same_directory(const char *given, const char *real)
{
	char parent[PATH_MAX];
	char real_parent[PATH_MAX];
	char path[PATH_MAX];

	xp_dirname(parent, given);
	if (!strcmp(given, real) || (realpath(given, path) && !strcmp(path, real)))
		return true;
	return realpath(parent, real_parent) && xp_join_path(path, real_parent, xp_basename(given), NULL) &&
	       !strcmp(path, real);
}

static void consider(pid_t pid, const char *session_dir, struct xp_found_daemon *found)
{
	struct xp_found_daemon daemon = {.match = XP_OF_SAME_USER, .pid = pid};

	if (!xp_daemon_is_alive(pid) || !is_ours(pid) || !find_directory(pid, daemon.session_dir))
		return;
	if (is_same_directory(session_dir, daemon.session_dir))
		daemon.match = XP_OF_SAME_DIRECTORY;
	else if (has_same_home(pid))
		daemon.match = XP_OF_SAME_HOME;
	if (daemon.match > found->match)
		*found = daemon;
}

void xp_find_daemon(const char *session_dir, struct xp_found_daemon *found)
{
	struct xp_paths processes = {0};

	*found = (struct xp_found_daemon){.pid = xp_daemon_pid(session_dir)};
	if (found->pid) {
		found->match = XP_OF_SAME_DIRECTORY;
		snprintf(found->session_dir, sizeof(found->session_dir), "%s", session_dir);
		return;
	}
	xp_list_directory("/proc", &processes, NULL);
	xp_each (name, &processes.names) {
		uint64_t pid;

		if (xp_parse_number(*name, 10, INT_MAX, &pid))
			consider((pid_t)pid, session_dir, found);
	}
	xp_paths_free(&processes);
}
