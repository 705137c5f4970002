// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds and reads source files. The tree may have been built anywhere, so the start of a path is dropped step by step.
 */
#include <errno.h>
#include <unistd.h>

#include "analysis/sources.h"

#define MAX_SOURCE_SIZE ((size_t)64 << 20)

enum { TAB_WIDTH = 8 };

bool xp_sources_open(struct xp_sources *sources, const char *symfs, const char *const *directories,
		     struct xp_error *error)
{
	if (!xp_sysroot_open(NULL, symfs, &sources->symfs, error))
		return false;
	for (; directories && *directories; directories++) {
		struct xp_sysroot *checked;

		if (!xp_sysroot_open(sources->symfs, *directories, &checked, error))
			return false;
		xp_sysroot_close(checked);
		if (!xp_paths_add(&sources->directories, *directories, error))
			return false;
	}
	return true;
}

static void add_line(struct xp_source_file *file, char *line)
{
	size_t *start = xp_push(&file->starts);
	size_t column = 0;

	if (!start)
		return;
	*start = file->text.size;
	while (line) {
		const size_t before = file->text.size;

		xp_put_safe(&file->text, strsep(&line, "\t"), "");
		column += xp_text_width(xp_buffer_text(&file->text) + before);
		for (bool is_at_stop = !line; !is_at_stop; is_at_stop = ++column % TAB_WIDTH == 0)
			xp_put_text(&file->text, " ");
	}
	xp_put_string(&file->text, "");
}

static bool try_path(struct xp_source_file *file, const struct xp_sysroot *sysroot, const char *path)
{
	const int fd = xp_image_open(sysroot, path, NULL);
	struct xp_buffer content = {0};

	if (fd < 0)
		return false;
	if (!xp_put_file(&content, fd, MAX_SOURCE_SIZE)) {
		file->is_too_large |= errno == EFBIG;
	} else if (xp_decode_text(&content)) {
		char *rest = (char *)content.data;

		for (char *line = xp_next_line(&rest); line; line = xp_next_line(&rest))
			add_line(file, line);
		file->path = xp_strdup(path);
	}
	close(fd);
	xp_buffer_free(&content);
	return file->path != NULL;
}

static bool try_directories(const struct xp_sources *sources, struct xp_source_file *file, const char *path)
{
	char joined[PATH_MAX];

	for (const char *rest = path; rest; rest = strchr(rest, '/')) {
		rest += strspn(rest, "/");
		xp_each (directory, &sources->directories.names)
			if (xp_join_path(joined, *directory, rest, NULL) && try_path(file, sources->symfs, joined))
				return true;
	}
	return false;
}

uint32_t xp_sources_add(struct xp_sources *sources, const char *path, const struct xp_sysroot *sysroot)
{
	const uint32_t number = xp_intern(&sources->paths, path, strlen(path));

	if (number == XP_NONE || number < sources->files.count)
		return number;
	if (!xp_resize(&sources->files, number + 1))
		return XP_NONE;
	if (!try_directories(sources, &sources->files.items[number], path))
		try_path(&sources->files.items[number], sysroot, path);
	return number;
}

const char *xp_sources_line(const struct xp_sources *sources, uint32_t file, unsigned int line)
{
	const struct xp_source_file *found = file < sources->files.count ? &sources->files.items[file] : NULL;

	if (!found || found->text.failed || !line || line > found->starts.count)
		return NULL;
	return xp_buffer_text(&found->text) + found->starts.items[line - 1];
}

struct xp_raw_notice xp_missing_source_notice(const struct xp_sources *sources, uint32_t file, const char *path)
{
	const struct xp_source_file *found = file < sources->files.count ? &sources->files.items[file] : NULL;

	if (found && !found->path && found->is_too_large)
		return XP_NOTICE(SOURCE_TOO_LARGE, .subject = path, .count = MAX_SOURCE_SIZE);
	return XP_NOTICE(SOURCE_MISSING, .subject = path);
}

void xp_sources_free(struct xp_sources *sources)
{
	xp_each (file, &sources->files) {
		free(file->path);
		xp_buffer_free(&file->text);
		free(file->starts.items);
	}
	free(sources->files.items);
	xp_interner_free(&sources->paths);
	xp_paths_free(&sources->directories);
	xp_sysroot_close(sources->symfs);
}
