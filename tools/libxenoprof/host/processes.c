// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What each process was called and had mapped, at any time. A process is its
 * history of changes; a lookup goes back through it to the last exec, or on
 * into the parent's. Facts from different CPUs may arrive out of order.
 */
#include "host/host.h"

enum { MAPPED = XP_TASK_RENAMED + 1, MAX_ANCESTORS = 256 };

struct change {
	uint64_t time;
	unsigned int kind; /* enum xp_task_change, or MAPPED */
	uint32_t name, parent;
	struct xp_mapping mapping;
};

struct xp_process {
	XP_VECTOR(struct change) changes;
};

static bool insert(struct xp_processes *processes, uint32_t pid, const struct change *change)
{
	const uint32_t index = xp_intern(&processes->pids, &pid, sizeof(pid));

	if (index == XP_NONE || (index == processes->items.count && !xp_push(&processes->items)))
		return false;

	struct xp_process *process = &processes->items.items[index];
	struct change *slot = xp_push(&process->changes);

	if (!slot)
		return false;
	for (; slot > process->changes.items && slot[-1].time > change->time; slot--)
		*slot = slot[-1];
	*slot = *change;
	return true;
}

uint32_t xp_processes_file(struct xp_processes *processes, uint16_t domain, const char *path, const char *identity)
{
	struct xp_buffer key = {0};

	xp_put_string(&key, path);
	xp_put_string(&key, identity);
	xp_put(&key, &domain, sizeof(domain));

	const uint32_t file = key.failed ? XP_NONE : xp_intern(&processes->files, key.data, key.size);

	xp_buffer_free(&key);
	return file;
}

static bool apply_mapping(struct xp_processes *processes, const struct xp_fact *fact)
{
	const uint32_t file = xp_processes_file(processes, XP_OWN_FILES, fact->texts[0], fact->texts[1]);
	const struct change change = {
		.time = fact->mapping.time,
		.kind = MAPPED,
		.mapping = {fact->mapping.start, fact->mapping.end, fact->mapping.offset, file},
	};

	return file != XP_NONE && insert(processes, (uint32_t)fact->mapping.pid, &change);
}

bool xp_processes_apply(struct xp_processes *processes, const struct xp_fact *fact)
{
	if (fact->kind == XP_FACT_MAPPING)
		return apply_mapping(processes, fact);

	if (fact->kind == XP_FACT_TASK && fact->task.change <= XP_TASK_RENAMED) {
		const struct change change = {
			.time = fact->task.time,
			.kind = (unsigned int)fact->task.change,
			.name = xp_intern(&processes->names, fact->texts[0], strlen(fact->texts[0])),
			.parent = (uint32_t)fact->task.parent,
		};

		return change.name != XP_NONE && insert(processes, (uint32_t)fact->task.pid, &change);
	}

	if (fact->kind == XP_FACT_TASKS_LOST && fact->tasks_lost.from < fact->tasks_lost.until) {
		struct xp_span *span = xp_push(&processes->blind);

		if (span)
			*span = (struct xp_span){fact->tasks_lost.from, fact->tasks_lost.until - 1};
		return span;
	}
	return true;
}

/* A walk back through a history: [first, next) is still to come. */
struct walk {
	const struct xp_processes *processes;
	const struct change *first, *next;
	unsigned int ancestors;
};

static void seek(struct walk *walk, uint32_t pid, uint64_t time, struct xp_span *span)
{
	const uint32_t index = xp_intern_find(&walk->processes->pids, &pid, sizeof(pid));

	walk->first = walk->next = NULL;
	if (index >= walk->processes->items.count || !walk->processes->items.items[index].changes.count)
		return;

	const struct change *changes = walk->processes->items.items[index].changes.items;
	const size_t count = walk->processes->items.items[index].changes.count;
	size_t low = 0, high = count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (changes[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	if (span && low)
		xp_span_split(span, time, changes[low - 1].time);
	if (span && low < count)
		xp_span_split(span, time, changes[low].time);
	walk->first = changes;
	walk->next = changes + low;
}

bool xp_processes_are_lost(const struct xp_processes *processes, uint64_t time, struct xp_span *span)
{
	bool blind = false;

	xp_each (gap, &processes->blind) {
		xp_span_split(span, time, gap->from);
		xp_span_split(span, time, gap->last + 1);
		blind |= time >= gap->from && time <= gap->last;
	}
	return blind;
}

static struct walk begin_walk(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	struct walk walk = {.processes = processes};

	if (!xp_processes_are_lost(processes, time, span))
		seek(&walk, pid, time, span);
	return walk;
}

static const struct change *step_back(struct walk *walk)
{
	if (walk->next == walk->first)
		return NULL;

	const struct change *change = --walk->next;

	if (change->kind == XP_TASK_FORKED && walk->ancestors++ < MAX_ANCESTORS)
		seek(walk, change->parent, change->time, NULL);
	else if (change->kind != MAPPED && change->kind != XP_TASK_RENAMED)
		walk->next = walk->first;
	return change;
}

const char *xp_process_name(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	struct walk walk = begin_walk(processes, pid, time, span);

	for (const struct change *change; (change = step_back(&walk));)
		if (change->kind != MAPPED && change->kind != XP_TASK_FORKED)
			return xp_interned_key(&processes->names, change->name);
	return NULL;
}

/* An exec maps the program first. */
uint32_t xp_process_program(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	struct walk walk = begin_walk(processes, pid, time, span);
	uint32_t file = XP_NONE;

	for (const struct change *change; (change = step_back(&walk));)
		if (change->kind == MAPPED && xp_file_path(processes, change->mapping.file)[0] == '/')
			file = change->mapping.file;
	return file;
}

const struct xp_mapping *xp_process_mapping(const struct xp_processes *processes, uint32_t pid, uint64_t time,
					    uint64_t address, struct xp_span *span, struct xp_span *around)
{
	struct walk walk = begin_walk(processes, pid, time, span);

	for (const struct change *change; (change = step_back(&walk));) {
		if (change->kind != MAPPED)
			continue;
		if (around) {
			xp_span_split(around, address, change->mapping.start);
			xp_span_split(around, address, change->mapping.end);
		}
		if (address >= change->mapping.start && address < change->mapping.end)
			return &change->mapping;
	}
	return NULL;
}

void xp_processes_forget_before(struct xp_processes *processes, uint64_t time)
{
	processes->blind.count = 0;
	xp_each (process, &processes->items) {
		size_t kept = 0;

		xp_each (change, &process->changes)
			if (change->time >= time)
				process->changes.items[kept++] = *change;
		process->changes.count = kept;
		if (!kept) {
			free(process->changes.items);
			*process = (struct xp_process){0};
		}
	}
}

void xp_processes_free(struct xp_processes *processes)
{
	xp_each (process, &processes->items)
		free(process->changes.items);
	free(processes->items.items);
	free(processes->blind.items);
	xp_interner_free(&processes->pids);
	xp_interner_free(&processes->names);
	xp_interner_free(&processes->files);
	*processes = (struct xp_processes){0};
}
