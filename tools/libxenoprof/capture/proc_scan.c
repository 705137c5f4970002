// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the processes that are running already from /proc. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/proc_scan.h"

#define UNKNOWN_IDENTITY "?"

enum { MAX_PROC_FILE_SIZE = 64 << 20 };

/* The fields of a line of /proc/PID/maps, before the path. */
enum maps_field { MAPS_RANGE, MAPS_PERMISSIONS, MAPS_OFFSET, MAPS_DEVICE, MAPS_INODE, NR_MAPS_FIELDS };

/* One pass over /proc. Many processes map the same files, so it identifies each file once. */
struct scan {
	struct xp_sink *sink;
	uint64_t time;
	struct xp_interner files; /* "DEVICE INODE"; the value is an offset in identities + 1 */
	struct xp_buffer identities;
};

/* Leaves the identity alone unless the path leads to that inode. */
static void identify_file(const char *path, uint64_t inode, char identity[XP_IDENTITY_SIZE])
{
	const int fd = xp_image_open(NULL, path, NULL);
	struct stat status;

	if (fd < 0)
		return;
	if (!fstat(fd, &status) && status.st_ino == inode)
		xp_image_identity(fd, identity);
	close(fd);
}

void xp_identify_mapping(const struct xp_fact *mapping, uint64_t inode, char identity[XP_IDENTITY_SIZE])
{
	const char *path = mapping->texts[0];
	char link[96];

	snprintf(identity, XP_IDENTITY_SIZE, UNKNOWN_IDENTITY);
	if (*path != '/')
		return;

	/* The link reaches the very file, in any container; once the process has gone, the path may have to do. */
	snprintf(link, sizeof(link), "/proc/%" PRIu64 "/map_files/%" PRIx64 "-%" PRIx64, mapping->mapping.pid,
		 mapping->mapping.start, mapping->mapping.end);
	identify_file(link, inode, identity);
	if (!strcmp(identity, UNKNOWN_IDENTITY))
		identify_file(path, inode, identity);
}

static const char *identify_once(struct scan *scan, const struct xp_fact *mapping, const char *device,
				 const char *inode)
{
	char key[64];
	const int length = snprintf(key, sizeof(key), "%.24s %.24s", device, inode);
	const uint32_t index = xp_intern(&scan->files, key, (size_t)length);

	if (index == XP_NONE)
		return UNKNOWN_IDENTITY;

	struct xp_interned *file = &scan->files.entries.items[index];

	if (!file->value) {
		char identity[XP_IDENTITY_SIZE];

		xp_identify_mapping(mapping, strtoull(inode, NULL, 10), identity);
		file->value = scan->identities.size + 1;
		xp_put_string(&scan->identities, identity);
	}
	if (scan->identities.failed)
		return UNKNOWN_IDENTITY;
	return (const char *)scan->identities.data + file->value - 1;
}

static void scan_mapping(struct scan *scan, uint64_t pid, char *line)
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
		.texts = {*path ? path : XP_ANONYMOUS_MAPPING},
	};

	fact.texts[1] = identify_once(scan, &fact, fields[MAPS_DEVICE], fields[MAPS_INODE]);
	xp_emit_fact(scan->sink, &fact);
}

static bool read_proc_file(struct xp_buffer *text, uint64_t pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu64 "/%s", pid, name);
	text->size = 0;
	return xp_put_path(text, path, MAX_PROC_FILE_SIZE);
}

/* text is room to read into. */
static void scan_process(struct scan *scan, uint64_t pid, struct xp_buffer *text)
{
	if (!read_proc_file(text, pid, "comm") || !text->size)
		return;
	/* The name ends in a newline. */
	text->data[text->size - 1] = 0;

	const struct xp_fact fact = {
		.kind = XP_FACT_TASK,
		.task = {.time = scan->time, .pid = pid, .change = XP_TASK_SEEN},
		.texts = {xp_buffer_text(text)},
	};

	xp_emit_fact(scan->sink, &fact);
	read_proc_file(text, pid, "maps");
	if (!text->size)
		return;
	for (char *rest = (char *)text->data; rest;)
		scan_mapping(scan, pid, strsep(&rest, "\n"));
}

void xp_scan_processes(struct xp_sink *sink, uint64_t time)
{
	struct scan scan = {.sink = sink, .time = time};
	struct xp_buffer text = {0};
	const struct xp_pids pids = xp_list_processes();

	xp_each (pid, &pids)
		scan_process(&scan, (uint64_t)*pid, &text);
	free(pids.items);
	xp_buffer_free(&text);
	xp_interner_free(&scan.files);
	xp_buffer_free(&scan.identities);
}
