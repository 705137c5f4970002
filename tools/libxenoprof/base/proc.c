// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds processes in /proc. A pidfd tells what number /proc has for one of our ids. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/base.h"
#include "base/proc.h"

enum { MAX_PROC_FILE_SIZE = 64 << 20, PATH_SIZE = 64 };

struct xp_proc_entry xp_proc_entry_at(uint32_t number)
{
	struct xp_proc_entry entry;

	snprintf(entry.path, sizeof(entry.path), "/proc/%u", number);
	return entry;
}

bool xp_proc_read(const struct xp_proc_entry *entry, const char *name, struct xp_buffer *text)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "%s/%s", entry->path, name);
	text->size = 0;
	if (text->data)
		*text->data = 0;
	return xp_put_path(text, path, MAX_PROC_FILE_SIZE);
}

size_t xp_proc_status_numbers(const struct xp_buffer *status, const char *name, uint32_t *numbers, size_t most)
{
	char label[32];
	const int length = snprintf(label, sizeof(label), "\n%s:", name);
	char *rest = strstr(xp_buffer_text(status), label);
	size_t count = 0;

	if (!rest)
		return 0;
	for (rest += length; count < most && *rest == '\t' && isdigit((unsigned char)rest[1]); count++)
		numbers[count] = (uint32_t)strtoul(rest, &rest, 10);
	return count;
}

/* Its ids, from /proc's namespace inwards. Returns how many there are, or -1 if it is not there. */
static int read_ids(const struct xp_proc_entry *entry, uint32_t ids[XP_MAX_PID_LEVELS])
{
	struct xp_buffer status = {0};
	int count = -1;

	if (xp_proc_read(entry, "status", &status))
		count = (int)xp_proc_status_numbers(&status, "NSpid", ids, XP_MAX_PID_LEVELS);
	xp_buffer_free(&status);
	return count;
}

/* 0 if it has gone. */
static uint32_t number_in_proc(const struct xp_proc *proc, uint32_t pid)
{
	if (!proc->depth)
		return pid;

	const int fd = (int)syscall(SYS_pidfd_open, pid, 0);

	if (fd < 0)
		return 0;

	const long number = xp_descriptor_info(fd, "Pid");

	close(fd);
	return (uint32_t)MAX(number, 0);
}

struct xp_proc xp_look_at_proc(void)
{
	uint32_t ids[XP_MAX_PID_LEVELS];
	const int count = read_ids(&(struct xp_proc_entry){"/proc/self"}, ids);
	struct xp_proc proc = {.depth = count > 0 ? (unsigned int)count - 1 : 0};

	proc.is_usable = count >= 0 && number_in_proc(&proc, (uint32_t)getpid());
	return proc;
}

uint32_t xp_proc_own_thread_id(const struct xp_proc *proc, uint32_t number)
{
	if (!proc->depth)
		return number;

	const struct xp_proc_entry entry = xp_proc_entry_at(number);
	uint32_t ids[XP_MAX_PID_LEVELS];

	return read_ids(&entry, ids) > (int)proc->depth ? ids[proc->depth] : 0;
}

uint32_t xp_proc_own_id(const struct xp_proc *proc, uint32_t number)
{
	const uint32_t pid = xp_proc_own_thread_id(proc, number);

	/* It may be in another namespace of the same depth. */
	return pid && number_in_proc(proc, pid) == number ? pid : 0;
}

struct xp_pids xp_proc_threads(const struct xp_proc_entry *entry)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "%s/task", entry->path);
	return xp_list_ids(path);
}

static bool has_exited(const struct xp_proc_entry *entry)
{
	char path[PATH_SIZE];
	char first;

	snprintf(path, sizeof(path), "%s/root", entry->path);
	return readlink(path, &first, sizeof(first)) < 0 && errno == ENOENT;
}

bool xp_proc_find_live_thread(struct xp_proc_entry *entry)
{
	bool is_found = false;

	if (!has_exited(entry))
		return true;

	const struct xp_pids threads = xp_proc_threads(entry);

	for (size_t i = 0; i < threads.count && !is_found; i++) {
		/* /proc does not list a thread at its top, but has it there, with all that a process has. */
		*entry = xp_proc_entry_at((uint32_t)threads.items[i]);
		is_found = !has_exited(entry);
	}
	free(threads.items);
	return is_found;
}

bool xp_proc_find(const struct xp_proc *proc, uint32_t pid, struct xp_proc_entry *entry)
{
	const uint32_t number = proc->is_usable && pid ? number_in_proc(proc, pid) : 0;

	*entry = xp_proc_entry_at(number);
	return number && xp_proc_find_live_thread(entry);
}

int xp_proc_open_root(const struct xp_proc_entry *entry)
{
	char path[PATH_SIZE];

	snprintf(path, sizeof(path), "%s/root", entry->path);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int xp_reopen_regular(int fd)
{
	char path[PATH_SIZE];
	struct stat status;
	int opened = -1;

	if (fd < 0)
		return -1;
	snprintf(path, sizeof(path), XP_DESCRIPTOR_PATH "%d", fd);
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		opened = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	close(fd);
	return opened;
}

uint32_t xp_proc_process_of(const struct xp_proc_entry *thread)
{
	struct xp_buffer status = {0};
	uint32_t number = 0;

	if (xp_proc_read(thread, "status", &status))
		xp_proc_status_numbers(&status, "Tgid", &number, 1);
	xp_buffer_free(&status);
	return number;
}
