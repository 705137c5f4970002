// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a perf map a piece at a time, while its program still writes it. */
#include <unistd.h>

#include "symbols/perf_map.h"

#define BLANKS " \t"
/* A file's time may lag by a tick of the kernel's. */
#define TICK_NS (10 * XP_NS_PER_MS)

/* stdio writes in multiples of STDIO_BLOCK, so only at such a size can a file end in the middle of a name. */
enum { BLOCK_SIZE = 4 << 20, STDIO_BLOCK = 1024 };

static bool next_number(char **rest, uint64_t *number)
{
	const char *word = xp_next_word(rest);

	return word && xp_parse_number(word, 16, UINT64_MAX, number);
}

/* line has its order and times. */
static bool add_line(struct xp_perf_map *map, char *text, struct xp_perf_map_line line)
{
	uint64_t size;

	if (strlen(text) > XP_MAX_PERF_MAP_LINE || !next_number(&text, &line.start) || !next_number(&text, &size))
		return false;

	const char *name = text + strspn(text, BLANKS);
	size_t length = strlen(name);

	while (length && strchr(BLANKS, name[length - 1]))
		length--;
	if (!length || !size || size > UINT64_MAX - line.start)
		return false;
	line.end = line.start + size;
	line.name = map->names.size;
	xp_put(&map->names, name, length);
	xp_put_string(&map->names, "");

	struct xp_perf_map_line *slot = map->names.failed ? NULL : xp_push(&map->lines);

	if (slot)
		*slot = line;
	return slot;
}

/* Returns how many of the bytes are done with. */
static size_t add_block(struct xp_perf_map *map, struct xp_buffer *block, const struct xp_perf_map_growth *growth)
{
	const size_t size = block->size;
	const bool may_be_cut = map->size_read + size < growth->size || growth->size % STDIO_BLOCK == 0;

	if (!map->size_read)
		xp_decode_text(block);

	char *const text = (char *)block->data;
	char *const end = text + block->size;

	for (char *line = text; line < end;) {
		char *line_end = line + strcspn(line, "\r\n");
		const size_t left = (size_t)(end - line);
		const struct xp_perf_map_line stamp = {
			.order = map->first_order + map->size_read + size - (size_t)(end - line_end),
			.written_after = growth->seen_before,
			.written_by = growth->last_write + TICK_NS,
		};

		*line_end = 0;
		if (line_end == end && (may_be_cut || !add_line(map, line, stamp)))
			return left > XP_MAX_PERF_MAP_LINE ? size : size - MIN(size, left);
		if (line_end < end)
			add_line(map, line, stamp);
		line = line_end + 1;
	}
	return size;
}

/* The lines of the file that has just been replaced may still be asked for, but no older ones. */
static void begin_afresh(struct xp_perf_map *map, uint64_t first_order)
{
	struct xp_buffer names = {0};
	size_t nr_kept = 0;

	xp_each (line, &map->lines) {
		const char *name = (const char *)map->names.data + line->name;

		if (line->order < map->first_order)
			continue;
		line->name = names.size;
		xp_put_string(&names, name);
		map->lines.items[nr_kept++] = *line;
	}
	xp_buffer_free(&map->names);
	map->names = names;
	map->lines.count = names.failed ? 0 : nr_kept;
	map->first_order = first_order;
	map->size_read = 0;
}

bool xp_perf_map_read(struct xp_perf_map *map, int fd, const struct xp_perf_map_growth *growth)
{
	struct xp_buffer block = {0};
	ssize_t got = 0;

	if (growth->first_order != map->first_order)
		begin_afresh(map, growth->first_order);

	const size_t nr_before = map->lines.count;

	for (size_t done = 1; done && map->size_read < growth->size; map->size_read += done) {
		const size_t wanted = MIN(BLOCK_SIZE, growth->size - map->size_read);

		block.size = 0;
		got = xp_buffer_reserve(&block, wanted) ? pread(fd, block.data, wanted, (off_t)map->size_read) : -1;
		if (got <= 0)
			break;
		block.size = (size_t)got;
		block.data[got] = 0;
		done = add_block(map, &block, growth);
	}
	xp_buffer_free(&block);

	/* The file's time is that of its last line. With several, they may all have waited in a buffer. */
	if (map->lines.count == nr_before + 1)
		map->lines.items[nr_before].written_after = growth->last_write;
	return got >= 0 && !xp_out_of_memory();
}

void xp_perf_map_free(struct xp_perf_map *map)
{
	free(map->lines.items);
	xp_buffer_free(&map->names);
}
