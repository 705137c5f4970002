// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the perf maps of processes whose generated code is sampled, and writes the lines that name it. */
#include <fcntl.h>
#include <inttypes.h>

#include "capture/kept/map_file.h"
#include "capture/kept/private.h"

#define LOOK_INTERVAL_NS (XP_NS_PER_SECOND / 20)
/* A process is watched for so long before its first sample, and after its end. */
#define GRACE_NS XP_NS_PER_SECOND
/* A line's order is its offset, and this much more each time that the file begins afresh. */
#define MAX_MAP_SIZE (UINT64_C(1) << 32)

enum { MAX_OPEN_MAPS = 128 };

/* A process that has generated code, between one exec and the next. */
struct xp_kept_map {
	struct xp_subject subject;
	struct xp_map_file file;
	uint64_t birth;
	bool is_open, is_sampled;
	bool is_unread;			  /* the reader lacks the last growth */
	struct xp_perf_map_growth growth; /* its times are the recording's, like those below */
	uint64_t added_at, looked_at, ended_at;
};

static uint64_t now_of(const struct xp_kept *kept)
{
	return xp_monotonic_ns() + kept->clock_offset;
}

/* Add it to a time of the recording's to get one by the wall clock. */
static uint64_t wall_clock_offset(const struct xp_kept *kept)
{
	return xp_unix_ns() - now_of(kept);
}

static bool has_room(const struct xp_kept *kept)
{
	size_t nr_fds = 0;

	xp_each (map, &kept->maps)
		nr_fds += ((*map)->file.fd >= 0) + ((*map)->file.tmp >= 0);
	return nr_fds < MIN(MAX_OPEN_MAPS, xp_descriptor_limit() / 8);
}

static struct xp_kept_map *find_or_add(struct xp_kept *kept, uint32_t pid, uint64_t time)
{
	const struct xp_birth birth = xp_process_birth(&kept->sink->host.processes, pid, time);

	/* The host forgets an old process's birth, and so gives 0 for it. */
	for (size_t i = kept->maps.count; i--;) {
		struct xp_kept_map *map = kept->maps.items[i];

		if (map->file.pid == pid &&
		    (map->birth == birth.time || (!birth.time && map->is_open && map->birth <= time)))
			return map;
	}

	struct xp_kept_map *map = has_room(kept) ? xp_alloc(sizeof(*map)) : NULL;
	struct xp_kept_map **slot = map ? xp_push(&kept->maps) : NULL;

	if (!slot) {
		free(map);
		return NULL;
	}
	*slot = map;
	xp_subject_init(&map->subject, kept);
	xp_map_file_init(&map->file, &kept->files.proc, pid, birth.parent,
			 (birth.forked_at ? birth.forked_at : kept->began) + wall_clock_offset(kept));
	map->birth = birth.time;
	map->is_open = true;
	map->added_at = now_of(kept);
	return map;
}

void xp_maps_watch(struct xp_kept *kept, uint32_t pid, uint64_t time)
{
	find_or_add(kept, pid, time);
}

void xp_maps_want(struct xp_kept *kept, uint32_t pid, uint64_t address, uint64_t time)
{
	struct xp_kept_map *map = find_or_add(kept, pid, time);

	if (!map)
		return;
	map->is_sampled = true;
	xp_subject_want(&map->subject, address, time);
}

static void note_growth(struct xp_kept_map *map, enum xp_map_change change)
{
	const struct xp_kept *kept = map->subject.kept;
	const uint64_t age = xp_unix_ns() - MIN(xp_unix_ns(), xp_timespec_ns(map->file.status.st_mtim));
	const uint64_t now = now_of(kept);

	if (change == XP_MAP_REWRITTEN)
		map->growth.first_order += MAX_MAP_SIZE;
	if (!map->is_unread)
		map->growth.seen_before = map->looked_at;
	map->growth.size = (uint64_t)map->file.status.st_size;
	map->growth.last_write = MAX(now - MIN(now, age), map->growth.seen_before);
	map->is_unread = true;
	if (map->growth.size < MAX_MAP_SIZE || map->subject.has_failed)
		return;
	map->subject.has_failed = true;
	xp_emit_notice(kept->sink, XP_NOTICE(PROGRAM_GENERATED, .count = 1),
		       "/tmp/perf-%u.map is too large: the limit for a perf map is %" PRIu64 " GiB.",
		       map->file.inner_pid, MAX_MAP_SIZE >> 30);
}

static void have_read(struct xp_kept_map *map)
{
	if (map->file.fd < 0 || map->subject.has_failed)
		return;
	/* A new reader begins at the first line, and knows nothing of its time. */
	if (map->subject.life && !xp_subject_is_read(&map->subject)) {
		map->growth.seen_before = 0;
		map->is_unread = true;
	}
	if (!map->is_unread)
		return;

	struct xp_request request = {
		.head = {.kind = XP_READ_PERF_MAP, .growth = map->growth},
		.nr_fds = 1,
		.fds = {fcntl(map->file.fd, F_DUPFD_CLOEXEC, 0)},
	};

	if (request.fds[0] >= 0 && xp_subject_read(&map->subject, &request))
		map->is_unread = false;
}

static void look(struct xp_kept_map *map, uint64_t now)
{
	const enum xp_map_change change = xp_map_file_look(&map->file);

	if (change == XP_MAP_FOREIGN)
		xp_emit_notice(map->subject.kept->sink, XP_NOTICE(PROGRAM_GENERATED, .count = 1),
			       "/tmp/perf-%u.map was not used: it has to be a readable, plain file of its process's "
			       "user or of root.",
			       map->file.inner_pid);
	else if (change != XP_MAP_UNCHANGED)
		note_growth(map, change);
	map->looked_at = now;
	have_read(map);
}

/* Whether it has exited, or another program has its id. */
static bool has_ended(const struct xp_kept_map *map)
{
	const struct xp_processes *processes = &map->subject.kept->sink->host.processes;

	return !xp_process_exists(map->file.pid) ||
	       xp_process_birth(processes, map->file.pid, XP_FOREVER).time > map->birth;
}

static void follow(struct xp_kept_map *map, bool is_urgent, uint64_t now)
{
	if (map->is_sampled && (is_urgent || now - map->looked_at >= LOOK_INTERVAL_NS)) {
		if (!map->ended_at && has_ended(map))
			map->ended_at = now;
		look(map, now);
	}
	if (map->is_sampled ? map->ended_at && now - map->ended_at > GRACE_NS : now - map->added_at > GRACE_NS) {
		xp_map_file_close(&map->file);
		map->is_open = false;
	}
}

static void free_map(struct xp_kept_map *map)
{
	xp_subject_end(&map->subject);
	xp_map_file_close(&map->file);
	free(map);
}

/* Whether it has ended, and nothing more will be asked about it. */
static bool is_done(const struct xp_kept_map *map)
{
	if (map->is_open || map->subject.nr_pending)
		return false;
	if (map->subject.has_failed || !xp_subject_is_read(&map->subject))
		return true;
	for (size_t i = 0; i < XP_COUNT(map->subject.wants); i++) {
		const struct xp_wants *wants = &map->subject.wants[i];

		if (wants->nr_asked < wants->places.entries.count)
			return false;
		if (wants->nr_asked && wants->last_order != map->growth.first_order + map->growth.size)
			return false;
	}
	return true;
}

void xp_maps_follow(struct xp_kept *kept, bool is_urgent)
{
	const uint64_t now = now_of(kept);
	size_t nr_kept = 0;

	xp_each (item, &kept->maps) {
		struct xp_kept_map *map = *item;

		if (map->is_open)
			follow(map, is_urgent, now);
		if (is_done(map))
			free_map(map);
		else
			kept->maps.items[nr_kept++] = map;
	}
	kept->maps.count = nr_kept;
}

static void take_lines(void *subject, uint64_t file, struct xp_cursor *reply)
{
	struct xp_kept_map *map = subject;
	struct xp_writer *writer = xp_sink_writer_of(map->subject.kept->sink, file);
	struct xp_wants *wants = xp_wants_of(&map->subject, file);
	struct xp_fact fact;

	while (writer && reply->at < reply->end && xp_fact_decode(reply, &fact)) {
		fact.kind = XP_FACT_JIT_SYMBOL;
		fact.jit_symbol.time = wants->earliest_time;
		fact.jit_symbol.pid = map->file.pid;
		memset(&fact.texts[1], 0, sizeof(fact.texts) - sizeof(*fact.texts));
		if (xp_wants_take(wants, fact.jit_symbol.order))
			xp_write_fact(writer, &fact);
	}
}

/* The old addresses need only the new lines. */
static void ask(struct xp_kept_map *map, uint64_t file)
{
	struct xp_wants *wants = xp_wants_of(&map->subject, file);
	const uint64_t last_order = map->growth.first_order + map->growth.size;
	const struct xp_asker asker = {.take = take_lines, .file = file};
	struct xp_request_head head = {
		.kind = XP_FIND_JIT_LINES,
		.lines = {.after_order = wants->last_order, .earliest_time = wants->earliest_time},
	};

	if (wants->last_order != last_order)
		wants->nr_asked = xp_subject_ask(&map->subject, head, asker, 0, wants->nr_asked);
	wants->last_order = last_order;
	head.lines.after_order = 0;
	wants->nr_asked = xp_subject_ask(&map->subject, head, asker, wants->nr_asked, wants->places.entries.count);
}

void xp_maps_ask(struct xp_kept *kept, uint64_t file)
{
	xp_each (map, &kept->maps)
		if (xp_subject_is_read(&(*map)->subject) && !(*map)->subject.has_failed && !(*map)->is_unread)
			ask(*map, file);
}

/* A process with no map, and no sample for a whole file, is no longer looked at. */
void xp_maps_close_file(struct xp_kept *kept, uint64_t file)
{
	xp_each (item, &kept->maps) {
		struct xp_kept_map *map = *item;

		if (map->file.fd < 0 && !xp_subject_has_wants(&map->subject))
			map->is_sampled = false;
		xp_wants_clear(xp_wants_of(&map->subject, file));
	}
}

void xp_maps_free(struct xp_kept *kept)
{
	xp_each (map, &kept->maps)
		free_map(*map);
	free(kept->maps.items);
	memset(&kept->maps, 0, sizeof(kept->maps));
}
