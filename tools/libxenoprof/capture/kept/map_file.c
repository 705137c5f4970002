// SPDX-License-Identifier: GPL-2.0-or-later
/* Anyone can put a file into /tmp. As perf does, this takes only one of root's or ours, and also one of the process's.
 */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "capture/kept/map_file.h"
#include "capture/poll_set.h"
#include "symbols/confined.h"

/* A process's start and a file's time each have a coarse clock. */
#define CLOCK_SLACK_NS (20 * XP_NS_PER_MS)

/* In /proc/PID/stat, counted from the end of the name; and in the line "Uid" of its status. */
enum { START_TIME_FIELD = 20, FILE_SYSTEM_UID = 3 };

/* By the wall clock; 0 if it cannot be read. */
static uint64_t read_start_time(const struct xp_proc_entry *process, struct xp_buffer *text)
{
	char *rest = xp_proc_read(process, "stat", text) ? strrchr(xp_buffer_text(text), ')') : NULL;
	const char *word = rest ? xp_next_word(&rest) : NULL;
	struct timespec uptime;

	for (int i = 0; word && i < START_TIME_FIELD; i++)
		word = xp_next_word(&rest);
	if (!word || clock_gettime(CLOCK_BOOTTIME, &uptime))
		return 0;
	return xp_unix_ns() - xp_timespec_ns(uptime) +
	       strtoull(word, NULL, 10) * (XP_NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static int open_tmp(const struct xp_proc_entry *process)
{
	const int root = xp_proc_open_root(process);

	if (root < 0)
		return -1;

	const int tmp = xp_open_confined(root, "/tmp", O_PATH | O_DIRECTORY);
	struct stat its, ours;

	close(root);
	if (tmp < 0 || fstat(tmp, &its) || stat("/tmp", &ours) || !xp_is_same_file(&its, &ours))
		return tmp;
	close(tmp);
	return -1;
}

void xp_map_file_init(struct xp_map_file *file, const struct xp_proc *proc, uint32_t pid, uint32_t parent,
		      uint64_t not_before)
{
	struct xp_proc_entry process;
	const bool is_there = xp_proc_find(proc, pid, &process);
	uint32_t numbers[XP_MAX_PID_LEVELS];
	struct xp_buffer text = {0};

	*file = (struct xp_map_file){.pid = pid, .inner_pid = pid, .not_before = not_before, .tmp = -1, .fd = -1};
	if (!is_there && !xp_proc_find(proc, parent, &process))
		return;
	file->tmp = open_tmp(&process);
	xp_proc_read(&process, "status", &text);
	if (xp_proc_status_numbers(&text, "Uid", numbers, XP_COUNT(numbers)) > FILE_SYSTEM_UID)
		file->owner = numbers[FILE_SYSTEM_UID];

	const size_t nr_ids = xp_proc_status_numbers(&text, "NStgid", numbers, XP_COUNT(numbers));

	if (is_there && nr_ids) {
		/* The first thread has the process's start, even if it has exited. */
		process = xp_proc_entry_at(numbers[0]);
		file->inner_pid = numbers[nr_ids - 1];

		const uint64_t started = read_start_time(&process, &text);

		if (started)
			file->not_before = started;
	}
	xp_buffer_free(&text);
}

/* Returns a descriptor with O_PATH, or -1. */
static int find_in(const struct xp_map_file *file, int tmp, uint32_t pid, struct stat *status)
{
	char name[32];

	snprintf(name, sizeof(name), "%sperf-%u.map", tmp < 0 ? "/tmp/" : "", pid);

	const int fd = openat(tmp < 0 ? AT_FDCWD : tmp, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);

	if (fd < 0 || (!fstat(fd, status) && xp_timespec_ns(status->st_ctim) + CLOCK_SLACK_NS >= file->not_before))
		return fd;
	close(fd);
	return -1;
}

/* Move to the file that has the name now. One that has been removed stays in use. */
static enum xp_map_change follow_name(struct xp_map_file *file)
{
	struct stat status;
	int fd = find_in(file, file->tmp, file->inner_pid, &status);

	/* An agent outside a container lists its code here, by our id. */
	if (fd < 0 && (file->tmp >= 0 || file->inner_pid != file->pid))
		fd = find_in(file, -1, file->pid, &status);
	if (fd < 0)
		return XP_MAP_UNCHANGED;

	const bool is_trusted = status.st_uid == file->owner || status.st_uid == 0 || status.st_uid == geteuid();

	if (!is_trusted || (file->fd >= 0 && xp_is_same_file(&status, &file->status))) {
		close(fd);
		return is_trusted ? XP_MAP_UNCHANGED : XP_MAP_FOREIGN;
	}
	fd = xp_reopen_regular(fd);
	if (fd < 0)
		return XP_MAP_FOREIGN;
	xp_close_fd(file->fd);
	file->fd = fd;
	return XP_MAP_REWRITTEN;
}

static void read_tail(const struct xp_map_file *file, uint8_t tail[sizeof(file->tail)])
{
	const size_t size = MIN(sizeof(file->tail), (size_t)file->status.st_size);

	memset(tail, 0, sizeof(file->tail));
	if (pread(file->fd, tail, size, file->status.st_size - (off_t)size) < 0)
		*tail = 0;
}

enum xp_map_change xp_map_file_look(struct xp_map_file *file)
{
	enum xp_map_change change = follow_name(file);
	uint8_t tail[sizeof(file->tail)];
	struct stat status;

	if (change == XP_MAP_FOREIGN || file->fd < 0 || fstat(file->fd, &status))
		return change;
	if (change == XP_MAP_UNCHANGED) {
		const bool is_touched = xp_timespec_ns(status.st_mtim) != xp_timespec_ns(file->status.st_mtim);

		if (!is_touched && status.st_size == file->status.st_size)
			return change;
		read_tail(file, tail);
		if (status.st_size < file->status.st_size || memcmp(tail, file->tail, sizeof(tail)) != 0)
			change = XP_MAP_REWRITTEN;
		else if (status.st_size > file->status.st_size)
			change = XP_MAP_GROWN;
	}
	file->status = status;
	read_tail(file, file->tail);
	return change;
}

void xp_map_file_close(struct xp_map_file *file)
{
	xp_close_fd(file->fd);
	xp_close_fd(file->tmp);
	file->fd = -1;
	file->tmp = -1;
}
