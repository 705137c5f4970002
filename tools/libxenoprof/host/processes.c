// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps each process as its history: a list of changes in the order of their times. A lookup walks back through that
 * list as far as the last exec. If it meets a fork first, it goes on in the parent's list.
 */
#include "host/processes.h"

/* A damaged recording can make a process its own ancestor. */
enum { MAX_ANCESTORS = 256 };

/* What happened to a process: an enum xp_task_change, or a new mapping. */
enum change_kind {
	SEEN = XP_TASK_SEEN,
	FORKED = XP_TASK_FORKED,
	EXECED = XP_TASK_EXECED,
	RENAMED = XP_TASK_RENAMED,
	MAPPED,
};

/* One step of a history. */
struct change {
	uint64_t time;
	enum change_kind kind;
	uint32_t name;		   /* if SEEN, EXECED or RENAMED: an index in the names */
	uint32_t parent;	   /* if FORKED: its pid */
	struct xp_mapping mapping; /* if MAPPED */
};

/* The history of one pid, which may be that of several processes in turn. */
struct xp_process {
	XP_VECTOR(struct change) changes;
};

/* A walk back through a history. */
struct walk {
	const struct xp_processes *processes;
	const struct change *changes;
	size_t nr_left; /* the next to come is the last of these */
	unsigned int nr_ancestors;
};

static bool add_change(struct xp_processes *processes, uint32_t pid, const struct change *change)
{
	const uint32_t index = xp_intern(&processes->pids, &pid, sizeof(pid));

	if (index == XP_NONE)
		return false;
	if (index >= processes->items.count && !xp_resize(&processes->items, index + 1))
		return false;

	struct xp_process *process = &processes->items.items[index];
	struct change *slot = xp_push(&process->changes);

	if (!slot)
		return false;
	/* Facts from different CPUs may arrive a little out of order. */
	while (slot > process->changes.items && slot[-1].time > change->time) {
		*slot = slot[-1];
		slot--;
	}
	*slot = *change;
	return true;
}

uint32_t xp_processes_file(struct xp_processes *processes, uint16_t domain, const char *path, const char *identity)
{
	struct xp_buffer key = {0};
	uint32_t file = XP_NONE;

	xp_put_string(&key, path);
	xp_put_string(&key, identity);
	xp_put(&key, &domain, sizeof(domain));
	if (!key.failed)
		file = xp_intern(&processes->files, key.data, key.size);
	xp_buffer_free(&key);
	return file;
}

static bool apply_mapping(struct xp_processes *processes, const struct xp_fact *fact)
{
	const uint32_t file = xp_processes_file(processes, XP_OWN_FILES, xp_fact_text(fact, XP_FACT_FILE_PATH),
						xp_fact_text(fact, XP_FACT_FILE_IDENTITY));
	const struct xp_mapping mapping = {
		.start = fact->mapping.start,
		.end = fact->mapping.end,
		.offset = fact->mapping.offset,
		.file = file,
	};
	const struct change change = {.time = fact->mapping.time, .kind = MAPPED, .mapping = mapping};

	if (file == XP_NONE)
		return false;
	return add_change(processes, (uint32_t)fact->mapping.pid, &change);
}

static bool apply_task(struct xp_processes *processes, const struct xp_fact *fact)
{
	if (fact->task.change > XP_TASK_RENAMED)
		return true;

	const char *name = xp_fact_text(fact, XP_FACT_TEXT);
	const struct change change = {
		.time = fact->task.time,
		.kind = (enum change_kind)fact->task.change,
		.name = xp_intern(&processes->names, name, strlen(name)),
		.parent = (uint32_t)fact->task.parent,
	};

	if (change.name == XP_NONE)
		return false;
	return add_change(processes, (uint32_t)fact->task.pid, &change);
}

static bool apply_tasks_lost(struct xp_processes *processes, const struct xp_fact *fact)
{
	if (fact->tasks_lost.from >= fact->tasks_lost.until)
		return true;

	struct xp_span *lost = xp_push(&processes->lost);

	if (!lost)
		return false;
	*lost = (struct xp_span){.from = fact->tasks_lost.from, .last = fact->tasks_lost.until - 1};
	return true;
}

bool xp_processes_apply(struct xp_processes *processes, const struct xp_fact *fact)
{
	switch (fact->kind) {
	case XP_FACT_MAPPING:
		return apply_mapping(processes, fact);
	case XP_FACT_TASK:
		return apply_task(processes, fact);
	case XP_FACT_TASKS_LOST:
		return apply_tasks_lost(processes, fact);
	default:
		return true;
	}
}

bool xp_processes_are_lost(const struct xp_processes *processes, uint64_t time, struct xp_span *span)
{
	bool are_lost = false;

	xp_each (lost, &processes->lost) {
		xp_span_split(span, time, lost->from);
		xp_span_split(span, time, lost->last + 1);
		if (time >= lost->from && time <= lost->last)
			are_lost = true;
	}
	return are_lost;
}

/* How many of its changes had happened by that time. */
static size_t count_changes_until(const struct xp_process *process, uint64_t time)
{
	size_t low = 0;
	size_t high = process->changes.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (process->changes.items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Move the walk to that pid's history as it was at that time. span may be NULL. */
static void walk_seek(struct walk *walk, uint32_t pid, uint64_t time, struct xp_span *span)
{
	const uint32_t index = xp_intern_find(&walk->processes->pids, &pid, sizeof(pid));

	walk->nr_left = 0;
	if (index >= walk->processes->items.count)
		return;

	const struct xp_process *process = &walk->processes->items.items[index];

	walk->changes = process->changes.items;
	walk->nr_left = count_changes_until(process, time);
	if (!span)
		return;
	if (walk->nr_left > 0)
		xp_span_split(span, time, walk->changes[walk->nr_left - 1].time);
	if (walk->nr_left < process->changes.count)
		xp_span_split(span, time, walk->changes[walk->nr_left].time);
}

static struct walk walk_begin(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	struct walk walk = {.processes = processes};

	if (!xp_processes_are_lost(processes, time, span))
		walk_seek(&walk, pid, time, span);
	return walk;
}

/* The next older change that still bears on the process, or NULL. */
static const struct change *walk_back(struct walk *walk)
{
	if (!walk->nr_left)
		return NULL;
	walk->nr_left--;

	const struct change *change = &walk->changes[walk->nr_left];

	if (change->kind == MAPPED || change->kind == RENAMED)
		return change;

	/* The process, or its program, began here. Only a child of fork() inherits anything. */
	walk->nr_left = 0;
	if (change->kind == FORKED && walk->nr_ancestors < MAX_ANCESTORS) {
		walk->nr_ancestors++;
		walk_seek(walk, change->parent, change->time, NULL);
	}
	return change;
}

const char *xp_process_name(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	struct walk walk = walk_begin(processes, pid, time, span);

	for (const struct change *change = walk_back(&walk); change; change = walk_back(&walk))
		if (change->kind != MAPPED && change->kind != FORKED)
			return xp_interned_key(&processes->names, change->name);
	return NULL;
}

uint32_t xp_process_program(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	struct walk walk = walk_begin(processes, pid, time, span);
	uint32_t oldest_file = XP_NONE;

	/* An exec maps the program before any library. Names such as "[vdso]" are not files. */
	for (const struct change *change = walk_back(&walk); change; change = walk_back(&walk))
		if (change->kind == MAPPED && xp_file_path(processes, change->mapping.file)[0] == '/')
			oldest_file = change->mapping.file;
	return oldest_file;
}

const struct xp_mapping *xp_process_mapping(const struct xp_processes *processes, uint32_t pid, uint64_t time,
					    uint64_t address, struct xp_span *span, struct xp_span *around)
{
	struct walk walk = walk_begin(processes, pid, time, span);

	/* The newest mapping of an address has replaced the others. */
	for (const struct change *change = walk_back(&walk); change; change = walk_back(&walk)) {
		if (change->kind != MAPPED)
			continue;
		if (around) {
			xp_span_split(around, address, change->mapping.start);
			xp_span_split(around, address, change->mapping.end);
		}
		if (xp_mapping_contains(&change->mapping, address))
			return &change->mapping;
	}
	return NULL;
}

static uint32_t copy_key(struct xp_interner *to, const struct xp_interner *from, uint32_t index)
{
	return xp_intern(to, xp_interned_key(from, index), from->entries.items[index].size);
}

static void copy_change(struct xp_processes *to, const struct xp_processes *from, uint32_t pid, struct change change)
{
	if (change.kind == MAPPED)
		change.mapping.file = copy_key(&to->files, &from->files, change.mapping.file);
	else
		change.name = copy_key(&to->names, &from->names, change.name);
	if (!xp_out_of_memory())
		add_change(to, pid, &change);
}

void xp_processes_forget_before(struct xp_processes *processes, uint64_t time)
{
	struct xp_processes kept = {0};

	for (uint32_t i = 0; i < processes->items.count; i++) {
		const uint32_t *pid = xp_interned_key(&processes->pids, i);

		xp_each (change, &processes->items.items[i].changes)
			if (change->time >= time)
				copy_change(&kept, processes, *pid, *change);
	}
	xp_processes_free(processes);
	*processes = kept;
}

void xp_processes_free(struct xp_processes *processes)
{
	xp_interner_free(&processes->pids);
	xp_each (process, &processes->items)
		free(process->changes.items);
	free(processes->items.items);
	xp_interner_free(&processes->names);
	xp_interner_free(&processes->files);
	free(processes->lost.items);
	*processes = (struct xp_processes){0};
}
