// SPDX-License-Identifier: GPL-2.0-or-later
/* Remembers a way to each mapped file, and holds new ones open for a moment. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "unwind/mapped_files.h"

/* Root can reach a file for as long as it is mapped. Anyone else has to hold it for that long. */
#define ROOT_HOLD_NS XP_NS_PER_SECOND
/* OPEN_TREE_CLONE, whose header does not go with glibc's. */
#define CLONE_THE_MOUNT 1

/* A file that stays at its path is held only the first few times. */
enum { MAX_HELD = 128, MAX_NEEDLESS_HOLDS = 4 };

/* One file, and the last process that was seen to have it. */
struct xp_mapped_file {
	uint64_t start, end;
	uint32_t pid;
	uint32_t nr_opens;
	uint8_t nr_needless_holds;
	bool is_read;
};

/* A file that is open. */
struct xp_held_file {
	uint32_t number;
	int fd;
	uint64_t since;
	bool is_orphan; /* its process had gone at the last look */
};

void xp_mapped_files_note(struct xp_mapped_files *files, uint32_t pid, const struct xp_mapping *mapping)
{
	if (mapping->file >= files->items.count && !xp_resize(&files->items, (size_t)mapping->file + 1))
		return;

	struct xp_mapped_file *file = &files->items.items[mapping->file];

	file->pid = pid;
	file->start = mapping->start;
	file->end = mapping->end;
}

static struct xp_held_file *find_held(const struct xp_mapped_files *files, uint32_t number)
{
	xp_each (held, &files->held)
		if (held->number == number)
			return held;
	return NULL;
}

/* An open file would make umount fail. One in a private copy of its mount does not. Only root can make that. */
static int move_off_its_mount(int fd)
{
	struct stat file, top;

	if (fstat(fd, &file) || stat("/", &top) || file.st_dev == top.st_dev)
		return fd;

	const int copy = (int)syscall(SYS_open_tree, fd, "", CLONE_THE_MOUNT | O_CLOEXEC | AT_EMPTY_PATH);
	const int moved = xp_reopen_regular(copy);

	if (moved < 0)
		return fd;
	close(fd);
	return moved;
}

static int search(const struct xp_mapped_files *files, uint32_t number)
{
	const struct xp_mapped_file *file = &files->items.items[number];
	const struct xp_sought_file sought = {
		.pid = file->pid,
		.start = file->start,
		.end = file->end,
		.path = xp_file_path(files->processes, number),
		.identity = xp_file_identity(files->processes, number),
	};

	if (!strcmp(sought.identity, XP_UNKNOWN_IDENTITY))
		return -1;
	return xp_search_mapped_file(&files->proc, files->processes, &sought);
}

static bool is_worth_holding(const struct xp_mapped_files *files, uint32_t number)
{
	if (number >= files->items.count)
		return false;

	const struct xp_mapped_file *file = &files->items.items[number];

	if (file->is_read || file->nr_needless_holds == MAX_NEEDLESS_HOLDS)
		return false;
	return files->held.count < MIN(MAX_HELD, xp_descriptor_limit() / 8);
}

void xp_mapped_file_hold(struct xp_mapped_files *files, uint32_t number, int fd)
{
	struct xp_held_file *held = find_held(files, number);

	if (held) {
		held->since = xp_monotonic_ns();
		held->is_orphan = false;
	}
	if (held || !is_worth_holding(files, number)) {
		if (fd >= 0)
			close(fd);
		return;
	}
	if (fd < 0)
		fd = search(files, number);
	if (fd < 0)
		return;
	held = xp_push(&files->held);
	if (!held) {
		close(fd);
		return;
	}
	files->items.items[number].nr_opens++;
	if (xp_is_at_path(fd, xp_file_path(files->processes, number)))
		files->items.items[number].nr_needless_holds++;
	*held = (struct xp_held_file){.number = number, .fd = move_off_its_mount(fd), .since = xp_monotonic_ns()};
}

int xp_mapped_file_open(struct xp_mapped_files *files, uint32_t number)
{
	const struct xp_held_file *held = find_held(files, number);

	if (held)
		return fcntl(held->fd, F_DUPFD_CLOEXEC, 0);
	if (number >= files->items.count)
		return -1;

	const int fd = search(files, number);

	if (fd < 0)
		return -1;
	files->items.items[number].nr_opens++;
	return move_off_its_mount(fd);
}

uint32_t xp_mapped_file_nr_opens(const struct xp_mapped_files *files, uint32_t number)
{
	return number < files->items.count ? files->items.items[number].nr_opens : 0;
}

void xp_mapped_file_is_read(struct xp_mapped_files *files, uint32_t number)
{
	if (number < files->items.count)
		files->items.items[number].is_read = true;
}

/* The last samples of a process have been read by the second collection after its end. */
static bool is_still_needed(const struct xp_mapped_files *files, struct xp_held_file *held)
{
	if (held->number == XP_NONE || held->is_orphan)
		return false;

	const struct xp_mapped_file *file = &files->items.items[held->number];

	held->is_orphan = !xp_process_exists(file->pid);
	return !file->is_read;
}

void xp_mapped_files_release(struct xp_mapped_files *files, bool all)
{
	if (!files->held.count)
		return;

	const uint64_t now = xp_monotonic_ns();
	const uint64_t longest = xp_is_root() ? ROOT_HOLD_NS : XP_FOREVER;
	size_t nr_kept = 0;

	xp_each (held, &files->held) {
		if (!all && now - held->since < longest && is_still_needed(files, held))
			files->held.items[nr_kept++] = *held;
		else
			close(held->fd);
	}
	files->held.count = nr_kept;
}

void xp_mapped_files_renumber(struct xp_mapped_files *files)
{
	const __typeof__(files->items) before = files->items;
	uint32_t numbers[MAX_HELD];

	memset(numbers, 0xff, sizeof(numbers));
	memset(&files->items, 0, sizeof(files->items));
	xp_resize(&files->items, files->processes->files.entries.count);
	for (uint32_t number = 0; number < files->items.count; number++) {
		const uint32_t former = xp_file_former_number(files->processes, number);
		const struct xp_held_file *held = find_held(files, former);

		if (former < before.count)
			files->items.items[number] = before.items[former];
		if (held)
			numbers[held - files->held.items] = number;
	}
	xp_each (held, &files->held)
		held->number = numbers[held - files->held.items];
	free(before.items);
}

void xp_mapped_files_free(struct xp_mapped_files *files)
{
	xp_mapped_files_release(files, true);
	free(files->items.items);
	free(files->held.items);
}
