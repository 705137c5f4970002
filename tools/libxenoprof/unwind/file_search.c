// SPDX-License-Identifier: GPL-2.0-or-later
/* Tries each way to a mapped file, and checks what it finds. */
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "symbols/confined.h"
#include "symbols/symbols.h"
#include "unwind/file_search.h"

enum { MAX_ANCESTORS = 4, MAX_DESCRIPTORS = 1024, LINK_SIZE = 96 };

static bool is_sought(int fd, const struct xp_sought_file *sought)
{
	char identity[XP_IDENTITY_SIZE];
	struct stat status;

	if (sought->identity) {
		xp_image_identity(fd, identity);
		return !strcmp(identity, sought->identity);
	}
	if (fstat(fd, &status) || status.st_ino != sought->inode)
		return false;

	/* A linker's new file often gets the inode of the one that it has just removed. */
	return !sought->mapped_at || !status.st_nlink || xp_timespec_ns(status.st_ctim) <= sought->mapped_at;
}

/* Takes over the descriptor, which may be -1. */
static int keep_if_sought(int fd, const struct xp_sought_file *sought)
{
	if (fd < 0 || is_sought(fd, sought))
		return fd;
	close(fd);
	return -1;
}

static int open_link(const char *link)
{
	return xp_reopen_regular(open(link, O_PATH | O_CLOEXEC));
}

/* It may go on with " (deleted)". */
static bool leads_to(const char *link, const char *path)
{
	char target[PATH_MAX];
	const size_t length = strlen(path);
	const ssize_t size = readlink(link, target, sizeof(target));

	return size >= (ssize_t)length && !memcmp(target, path, length) &&
	       (size == (ssize_t)length || target[length] == ' ');
}

/* Only root may. In an overlayfs, the inode that the kernel told of can be another than the one that stat() gives. */
static int open_by_range(const struct xp_proc_entry *process, const struct xp_sought_file *sought)
{
	char link[LINK_SIZE];

	snprintf(link, sizeof(link), "%s/map_files/%" PRIx64 "-%" PRIx64, process->path, sought->start, sought->end);

	const int fd = open_link(link);

	if (fd >= 0 && !sought->identity && leads_to(link, sought->path))
		return fd;
	return keep_if_sought(fd, sought);
}

static int open_in_root(const struct xp_proc_entry *process, const struct xp_sought_file *sought)
{
	const int root = xp_proc_open_root(process);

	if (root < 0)
		return -1;

	const int fd = xp_reopen_regular(xp_open_confined(root, sought->path, O_PATH));

	close(root);
	return keep_if_sought(fd, sought);
}

static int open_program(const struct xp_proc_entry *process, const struct xp_sought_file *sought)
{
	char link[LINK_SIZE];

	snprintf(link, sizeof(link), "%s/exe", process->path);
	return keep_if_sought(open_link(link), sought);
}

/* A file that has no name may still be open. */
static int open_by_descriptor(const struct xp_proc_entry *process, const struct xp_sought_file *sought)
{
	char link[LINK_SIZE];
	int fd = -1;

	snprintf(link, sizeof(link), "%s/fd", process->path);

	DIR *list = opendir(link);

	if (!list) {
		xp_mark_if_enomem();
		return -1;
	}
	for (unsigned int i = 0; i < MAX_DESCRIPTORS && fd < 0; i++) {
		const struct dirent *entry = readdir(list);

		if (!entry)
			break;
		snprintf(link, sizeof(link), "%s/fd/%.16s", process->path, entry->d_name);
		if (leads_to(link, sought->path))
			fd = keep_if_sought(open_link(link), sought);
	}
	closedir(list);
	return fd;
}

static int open_through_process(const struct xp_proc *proc, const struct xp_sought_file *sought)
{
	static int (*const ways[])(const struct xp_proc_entry *, const struct xp_sought_file *) = {
		open_by_range,
		open_in_root,
		open_program,
		open_by_descriptor,
	};
	struct xp_proc_entry process;
	int fd = -1;

	if (!xp_proc_find(proc, sought->pid, &process))
		return -1;
	for (size_t i = 0; i < XP_COUNT(ways) && fd < 0; i++)
		fd = ways[i](&process, sought);
	return fd;
}

int xp_search_mapped_file(const struct xp_proc *proc, const struct xp_processes *processes,
			  const struct xp_sought_file *sought)
{
	if (sought->path[0] != '/')
		return -1;

	int fd = open_through_process(proc, sought);
	uint32_t pid = sought->pid;

	if (fd < 0)
		fd = keep_if_sought(xp_image_open(NULL, sought->path, NULL), sought);
	for (unsigned int i = 0; i < MAX_ANCESTORS && fd < 0 && pid; i++) {
		struct xp_proc_entry ancestor;

		pid = xp_process_birth(processes, pid, XP_FOREVER).parent;
		if (xp_proc_find(proc, pid, &ancestor))
			fd = open_in_root(&ancestor, sought);
	}
	return fd;
}

bool xp_is_at_path(int fd, const char *path)
{
	struct stat opened, named;

	return !fstat(fd, &opened) && !stat(path, &named) && xp_is_same_file(&opened, &named);
}
