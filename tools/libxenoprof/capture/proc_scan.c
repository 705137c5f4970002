// SPDX-License-Identifier: GPL-2.0-or-later
/* The processes that are running already, from /proc. */
#include <dirent.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/local.h"

enum { MAX_MAPS_SIZE = 64 << 20 };

void xp_identify_mapping(const struct xp_fact *mapping, uint64_t inode, char identity[XP_IDENTITY_SIZE])
{
	struct xp_error unused;
	struct stat status;
	char link[96];

	snprintf(identity, XP_IDENTITY_SIZE, "?");
	if (mapping->texts[0][0] != '/')
		return;

	/* The link reaches the very file, in any container; once the process has gone, the path may have to do. */
	snprintf(link, sizeof(link), "/proc/%" PRIu64 "/map_files/%" PRIx64 "-%" PRIx64, mapping->mapping.pid,
		 mapping->mapping.start, mapping->mapping.end);

	const char *const paths[] = {link, mapping->texts[0]};

	for (size_t i = 0; i < XP_COUNT(paths) && *identity == '?'; i++) {
		const int fd = xp_image_open(NULL, paths[i], &unused);

		if (fd < 0)
			continue;
		if (!fstat(fd, &status) && status.st_ino == inode)
			xp_image_identity(fd, identity);
		close(fd);
	}
}

struct scan {
	struct xp_sink *output;
	uint64_t time;
	struct xp_interner files; /* "DEVICE INODE"; the value is an offset in identities + 1 */
	struct xp_buffer identities;
};

static const char *identify_once(struct scan *scan, const struct xp_fact *fact, const char *device, const char *inode)
{
	char key[64], identity[XP_IDENTITY_SIZE];
	const uint32_t index =
		xp_intern(&scan->files, key, (size_t)snprintf(key, sizeof(key), "%.24s %.24s", device, inode));

	if (index == XP_NONE)
		return "?";

	uint64_t *place = &scan->files.entries.items[index].value;

	if (!*place) {
		xp_identify_mapping(fact, strtoull(inode, NULL, 10), identity);
		*place = scan->identities.size + 1;
		xp_put_string(&scan->identities, identity);
	}
	return scan->identities.failed ? "?" : (const char *)scan->identities.data + *place - 1;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static void scan_mapping(struct scan *scan, uint64_t pid, char *line)
{
	const char *words[5];
	char *end;

	for (size_t i = 0; i < XP_COUNT(words); i++)
		if (!(words[i] = xp_next_word(&line)))
			return;
	if (!strchr(words[1], 'x'))
		return;
	line += strspn(line, " ");

	struct xp_fact fact = {
		.kind = XP_FACT_MAPPING,
		.mapping = {.time = scan->time,
			    .pid = pid,
			    .start = strtoull(words[0], &end, 16),
			    .offset = strtoull(words[2], NULL, 16)},
		.texts = {*line ? line : "[anon]"},
	};

	fact.mapping.end = strtoull(end + (*end == '-'), NULL, 16);
	fact.texts[1] = identify_once(scan, &fact, words[3], words[4]);
	xp_emit_fact(scan->output, &fact);
}

static void scan_process(struct scan *scan, uint64_t pid)
{
	struct xp_buffer text = {0};
	char path[64];

	snprintf(path, sizeof(path), "/proc/%" PRIu64 "/comm", pid);
	if (xp_put_path(&text, path, MAX_MAPS_SIZE) && text.size) {
		text.data[text.size - 1] = 0;
		xp_emit_fact(scan->output, &(struct xp_fact){.kind = XP_FACT_TASK,
							     .task = {scan->time, pid, XP_TASK_SEEN, 0},
							     .texts = {xp_buffer_text(&text)}});
		text.size = 0;
		snprintf(path, sizeof(path), "/proc/%" PRIu64 "/maps", pid);
		xp_put_path(&text, path, MAX_MAPS_SIZE);
		for (char *rest = text.size ? (char *)text.data : NULL, *line; (line = strsep(&rest, "\n"));)
			scan_mapping(scan, pid, line);
	}
	xp_buffer_free(&text);
}

void xp_scan_processes(struct xp_sink *output, uint64_t time)
{
	struct scan scan = {.output = output, .time = time};
	DIR *proc = opendir("/proc");
	uint64_t pid;

	if (!proc)
		return;
	for (const struct dirent *entry; (entry = readdir(proc));)
		if (xp_parse_number(entry->d_name, 10, UINT32_MAX, &pid))
			scan_process(&scan, pid);
	closedir(proc);
	xp_interner_free(&scan.files);
	xp_buffer_free(&scan.identities);
}
