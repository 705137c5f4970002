// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the processes that are running already from /proc. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "capture/kept/kept.h"
#include "capture/poll_set.h"
#include "capture/proc_scan.h"

/* What the kernel adds to the path of a file that has lost it, and how /proc writes a newline in one. */
#define DELETED " (deleted)"
#define NEWLINE "\\012"

/* The fields of a line of /proc/PID/maps, before the path. */
enum maps_field { MAPS_RANGE, MAPS_PERMISSIONS, MAPS_OFFSET, MAPS_DEVICE, MAPS_INODE, NR_MAPS_FIELDS };

/* One pass over /proc. Many processes map the same files, so it identifies each file once. */
struct scan {
	struct xp_sink *sink;
	const struct xp_proc *proc;
	uint64_t time;
	struct xp_interner files; /* "DEVICE INODE PATH"; the value is an offset in answers + 1 */
	struct xp_buffer answers; /* each is a path and an identity */
	struct xp_buffer text, key;
};

/* Whether the file really has that path, here or for its process. */
static bool is_named_so(int fd, const struct xp_proc *proc, const struct xp_sought_file *sought)
{
	struct xp_proc_entry process;
	char path[sizeof(process.path) + sizeof("/root") + PATH_MAX];

	if (xp_is_at_path(fd, sought->path))
		return true;
	if (!xp_proc_find(proc, sought->pid, &process))
		return false;
	snprintf(path, sizeof(path), "%s/root%s", process.path, sought->path);
	return xp_is_at_path(fd, path);
}

int xp_identify_mapping(const struct xp_sink *sink, const struct xp_proc *proc, struct xp_sought_file sought,
			char path[PATH_MAX], char identity[XP_IDENTITY_SIZE])
{
	const size_t length = MIN(strlen(sought.path), PATH_MAX - 1);
	const bool has_suffix = length > strlen(DELETED) && !strcmp(sought.path + length - strlen(DELETED), DELETED);
	int fd = -1;

	snprintf(path, PATH_MAX, "%s", sought.path);
	snprintf(identity, XP_IDENTITY_SIZE, "%s", sought.identity ? sought.identity : XP_UNKNOWN_IDENTITY);
	if (has_suffix || !sought.identity)
		fd = xp_search_mapped_file(proc, &sink->host.processes, &sought);
	if (has_suffix && !is_named_so(fd, proc, &sought))
		path[length - strlen(DELETED)] = 0;
	if (fd >= 0 && !sought.identity)
		xp_image_identity(fd, identity);
	return fd;
}

/* Fill in the fact's texts, which are good until the next call. */
static void identify_once(struct scan *scan, struct xp_fact *fact, const char *device, const char *inode)
{
	const struct xp_sought_file sought = {
		.pid = (uint32_t)fact->mapping.pid,
		.start = fact->mapping.start,
		.end = fact->mapping.end,
		.path = fact->texts[XP_FACT_FILE_PATH],
		.inode = strtoull(inode, NULL, 10),
	};

	scan->key.size = 0;
	xp_put_format(&scan->key, "%s %s %s", device, inode, sought.path);

	const uint32_t index = scan->key.failed ? XP_NONE : xp_intern(&scan->files, scan->key.data, scan->key.size);

	if (index == XP_NONE)
		return;

	struct xp_interned *file = &scan->files.entries.items[index];
	const size_t offset = file->value ? file->value - 1 : scan->answers.size;

	if (!file->value) {
		char path[PATH_MAX], identity[XP_IDENTITY_SIZE];
		const int fd = xp_identify_mapping(scan->sink, scan->proc, sought, path, identity);

		/* Otherwise the next process may lead to it. */
		if (fd >= 0 || *path != '/')
			file->value = offset + 1;
		xp_close_fd(fd);
		xp_put_string(&scan->answers, path);
		xp_put_string(&scan->answers, identity);
	}
	if (scan->answers.failed)
		return;
	fact->texts[XP_FACT_FILE_PATH] = (const char *)scan->answers.data + offset;
	fact->texts[XP_FACT_FILE_IDENTITY] = strchr(fact->texts[XP_FACT_FILE_PATH], '\0') + 1;
}

/* A name may have those four characters too, so the mapping's link has to tell. */
static const char *undo_escapes(const struct xp_proc_entry *process, const struct xp_fact *fact, const char *path,
				char room[PATH_MAX])
{
	char link[96];

	if (!strstr(path, NEWLINE))
		return path;
	snprintf(link, sizeof(link), "%s/map_files/%" PRIx64 "-%" PRIx64, process->path, fact->mapping.start,
		 fact->mapping.end);

	const ssize_t length = readlink(link, room, PATH_MAX - 1);

	if (length <= 0)
		return path;
	room[length] = 0;
	return room;
}

static void scan_mapping(struct scan *scan, const struct xp_proc_entry *process, uint32_t pid, char *line)
{
	const char *fields[NR_MAPS_FIELDS];

	for (size_t i = 0; i < NR_MAPS_FIELDS; i++) {
		fields[i] = xp_next_word(&line);
		if (!fields[i])
			return;
	}

	const char *dash = strchr(fields[MAPS_RANGE], '-');

	if (!dash || !strchr(fields[MAPS_PERMISSIONS], 'x'))
		return;

	const char *path = line + strspn(line, " ");
	struct xp_fact fact = {
		.kind = XP_FACT_MAPPING,
		.mapping = {.time = scan->time,
			    .pid = pid,
			    .start = strtoull(fields[MAPS_RANGE], NULL, 16),
			    .end = strtoull(dash + 1, NULL, 16),
			    .offset = strtoull(fields[MAPS_OFFSET], NULL, 16)},
		.texts = {XP_ANONYMOUS_MAPPING, XP_UNKNOWN_IDENTITY},
	};
	char room[PATH_MAX];

	if (*path)
		fact.texts[XP_FACT_FILE_PATH] = undo_escapes(process, &fact, path, room);
	identify_once(scan, &fact, fields[MAPS_DEVICE], fields[MAPS_INODE]);
	xp_emit_fact(scan->sink, &fact);
}

/* After a read has failed. */
static void note_if_refused(const struct scan *scan, uint32_t pid)
{
	if (errno == EACCES || errno == EPERM)
		xp_kept_note_hidden(scan->sink->kept, pid);
}

/* A process whose first thread has exited shows its mappings only under the others. */
static void read_mappings(struct scan *scan, struct xp_proc_entry *process, uint32_t pid)
{
	if (!xp_proc_read(process, "maps", &scan->text)) {
		note_if_refused(scan, pid);
		return;
	}

	const struct xp_proc_entry first = *process;

	if (!scan->text.size && xp_proc_find_live_thread(process) && strcmp(process->path, first.path) != 0)
		xp_proc_read(process, "maps", &scan->text);
}

/* Into the scan's text. Sets errno. */
static bool read_name(struct scan *scan, const struct xp_proc_entry *task)
{
	struct xp_buffer *text = &scan->text;

	errno = 0;
	if (!xp_proc_read(task, "comm", text) || !text->size)
		return false;
	/* The name ends in a newline. */
	text->data[text->size - 1] = 0;
	return true;
}

static void scan_threads(struct scan *scan, const struct xp_proc_entry *process, uint32_t pid)
{
	const struct xp_pids numbers = xp_proc_threads(process);

	xp_each (number, &numbers) {
		const uint32_t tid = xp_proc_own_thread_id(scan->proc, (uint32_t)*number);
		const struct xp_proc_entry thread = xp_proc_entry_at((uint32_t)*number);

		if (tid && tid != pid && read_name(scan, &thread))
			xp_emit_thread(scan->sink, pid, tid, scan->time, xp_buffer_text(&scan->text));
	}
	free(numbers.items);
}

static void scan_process(struct scan *scan, uint32_t number)
{
	const uint32_t pid = xp_proc_own_id(scan->proc, number);
	struct xp_proc_entry process = xp_proc_entry_at(number);
	struct xp_buffer *text = &scan->text;

	if (!pid || !xp_is_followed(&scan->sink->followed, pid))
		return;
	if (!read_name(scan, &process)) {
		note_if_refused(scan, pid);
		return;
	}

	const struct xp_fact fact = {
		.kind = XP_FACT_TASK,
		.task = {.time = scan->time, .pid = pid, .change = XP_TASK_SEEN},
		.texts = {xp_buffer_text(text)},
	};

	xp_emit_fact(scan->sink, &fact);
	read_mappings(scan, &process, pid);
	/* A kernel thread has neither mappings nor further threads. */
	if (!text->size)
		return;
	for (char *rest = (char *)text->data; rest;)
		scan_mapping(scan, &process, pid, strsep(&rest, "\n"));
	scan_threads(scan, &process, pid);
}

void xp_scan_processes(struct xp_sink *sink, const struct xp_proc *proc, uint64_t time)
{
	if (!proc->is_usable)
		return;

	struct scan scan = {.sink = sink, .proc = proc, .time = time};
	const struct xp_pids numbers = xp_list_processes();

	xp_each (number, &numbers)
		scan_process(&scan, (uint32_t)*number);
	free(numbers.items);
	xp_buffer_free(&scan.text);
	xp_buffer_free(&scan.key);
	xp_interner_free(&scan.files);
	xp_buffer_free(&scan.answers);
}
