// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens each mapped file when a stack first leads through it. */
#include <unistd.h>

#include "unwind/mapped_files.h"
#include "unwind/own_files.h"
#include "unwind/vdso.h"

/* A program or library. */
struct xp_own_file {
	bool is_tried, is_missing;
	uint32_t nr_opens;	    /* by others, when it was found missing */
	struct xp_buffer key;	    /* of the host's files, by which it is found again when those get new numbers */
	struct xp_cfi_file *tables; /* or NULL */
	struct xp_buffer vdso_copy;
};

static void open_vdso(struct xp_own_file *file)
{
	size_t size;
	const void *vdso = xp_own_vdso(&size);

	if (!vdso)
		return;
	xp_put(&file->vdso_copy, vdso, size);
	if (!file->vdso_copy.failed)
		file->tables = xp_cfi_file_in_memory(file->vdso_copy.data, size);
}

/* Without a recorder's hold on it: by its path, if that still has the file that was mapped. */
static int open_by_path(const struct xp_processes *processes, uint32_t number)
{
	const int fd = xp_image_open(NULL, xp_file_path(processes, number), NULL);
	char identity[XP_IDENTITY_SIZE];

	if (fd < 0)
		return -1;
	xp_image_identity(fd, identity);
	if (!strcmp(identity, xp_file_identity(processes, number)))
		return fd;
	close(fd);
	return -1;
}

static void open_file(const struct xp_host *host, struct xp_own_file *file, uint32_t number)
{
	struct xp_mapped_files *mapped = host->mapped_files;
	const int fd = mapped ? xp_mapped_file_open(mapped, number) : open_by_path(&host->processes, number);

	file->is_missing = mapped && fd < 0;
	if (file->is_missing)
		file->nr_opens = xp_mapped_file_nr_opens(mapped, number);
	if (fd < 0)
		return;
	file->tables = xp_cfi_file_read(fd);
	close(fd);
}

const struct xp_cfi_file *xp_own_file_tables(struct xp_own_files *files, uint32_t number)
{
	const struct xp_processes *processes = &files->host->processes;

	if (number >= files->items.count && !xp_resize(&files->items, (size_t)number + 1))
		return NULL;

	struct xp_own_file *file = &files->items.items[number];

	if (!file->is_tried) {
		const char *path = xp_file_path(processes, number);

		file->is_tried = true;
		xp_put(&file->key, path, processes->files.entries.items[number].size);
		if (!strcmp(path, "[vdso]"))
			open_vdso(file);
		else if (path[0] == '/')
			open_file(files->host, file, number);
	} else if (file->is_missing && file->nr_opens != xp_mapped_file_nr_opens(files->host->mapped_files, number)) {
		open_file(files->host, file, number);
	}
	return file->tables;
}

static void close_file(struct xp_own_file *file)
{
	xp_cfi_file_close(file->tables);
	xp_buffer_free(&file->vdso_copy);
	xp_buffer_free(&file->key);
}

/* A file that is still mapped keeps its tables, since an upgrade may have taken it off the disk. */
void xp_own_files_forget(struct xp_own_files *files)
{
	const struct xp_interner *known = &files->host->processes.files;
	const __typeof__(files->items) before = files->items;

	memset(&files->items, 0, sizeof(files->items));
	xp_resize(&files->items, known->entries.count);
	xp_each (file, &before) {
		const uint32_t number =
			file->key.size ? xp_intern_find(known, file->key.data, file->key.size) : XP_NONE;

		if (number < files->items.count)
			files->items.items[number] = *file;
		else
			close_file(file);
	}
	free(before.items);
}

void xp_own_files_free(struct xp_own_files *files)
{
	xp_each (file, &files->items)
		close_file(file);
	free(files->items.items);
}
