// SPDX-License-Identifier: GPL-2.0-or-later
/* A daemon is a process called oprofiled that has a file called "lock" open. That file's path gives its directory. */
#include <fcntl.h>
#include <unistd.h>

#include "oprofile/daemon/finder.h"
#include "oprofile/daemon/protocol.h"

#define DELETED " (deleted)"

enum { MAX_PROC_FILE_SIZE = 1 << 22, PROC_PATH_SIZE = 64 };

static void format_proc_path(char path[PROC_PATH_SIZE], pid_t pid, const char *name)
{
	snprintf(path, PROC_PATH_SIZE, "/proc/%d/%s", pid, name);
}

/* Whether one of the process's files begins so. It allocates nothing, since it is asked of every process. */
static bool proc_file_begins(pid_t pid, const char *name, const char *start)
{
	char path[PROC_PATH_SIZE];
	char text[PROC_PATH_SIZE] = "";

	format_proc_path(path, pid, name);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	const bool has_text = read(fd, text, sizeof(text) - 1) > 0;

	close(fd);
	return has_text && !strncmp(text, start, strlen(start));
}

/* A zombie has no command line. */
bool xp_daemon_is_alive(pid_t pid)
{
	return proc_file_begins(pid, "comm", "oprofiled\n") && proc_file_begins(pid, "cmdline", "");
}

/* In a container, its paths would mean something else. */
static bool is_ours(pid_t pid)
{
	char path[PROC_PATH_SIZE];
	struct stat process, its_root, root;

	format_proc_path(path, pid, "");
	if (stat(path, &process) || process.st_uid != geteuid())
		return false;
	format_proc_path(path, pid, "root");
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

	format_proc_path(path, pid, "fd");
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
	char path[PROC_PATH_SIZE];

	format_proc_path(path, pid, "environ");
	xp_put_path(&environment, path, MAX_PROC_FILE_SIZE);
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
	*found = (struct xp_found_daemon){.pid = xp_daemon_pid(session_dir)};
	if (found->pid) {
		found->match = XP_OF_SAME_DIRECTORY;
		snprintf(found->session_dir, sizeof(found->session_dir), "%s", session_dir);
		return;
	}

	const struct xp_pids pids = xp_list_processes();

	xp_each (pid, &pids)
		consider(*pid, session_dir, found);
	free(pids.items);
}
