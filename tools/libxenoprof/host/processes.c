// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns facts into the changes of each pid's history, and drops those that a recorder needs no more. */
#include "host/by_time.h"
#include "host/history.h"

static bool add_change(struct xp_processes *processes, uint32_t pid, const struct xp_change *change)
{
	const uint32_t index = xp_intern(&processes->pids, &pid, sizeof(pid));

	if (index == XP_NONE)
		return false;
	if (index >= processes->items.count && !xp_resize(&processes->items, index + 1))
		return false;

	struct xp_history *history = &processes->items.items[index];

	if (xp_history_is_settled(history)) {
		uint32_t *unsettled = xp_push(&processes->unsettled);

		if (!unsettled)
			return false;
		*unsettled = index;
	}

	struct xp_change *slot = xp_push(&history->changes);

	if (!slot)
		return false;
	*slot = *change;
	history->had_gone = false;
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
	const char *path = xp_fact_text(fact, XP_FACT_FILE_PATH);
	const uint32_t file =
		xp_processes_file(processes, XP_OWN_FILES, path, xp_fact_text(fact, XP_FACT_FILE_IDENTITY));
	const struct xp_mapping mapping = {
		.start = fact->mapping.start,
		.end = fact->mapping.end,
		.offset = fact->mapping.offset,
		.file = file,
	};
	/* Names such as "[vdso]" are not files. */
	const struct xp_change change = {
		.time = fact->mapping.time, .kind = XP_MAPPED, .mapping = mapping, .maps_file = *path == '/'};

	if (file == XP_NONE)
		return false;
	return add_change(processes, (uint32_t)fact->mapping.pid, &change);
}

/* /proc adds to the name of a worker, such as "kworker/u4:2", the job that it has now or had last: "-loop0". */
static size_t own_name_length(const char *name)
{
	static const char worker[] = "kworker/";

	if (strncmp(name, worker, strlen(worker)) != 0)
		return strlen(name);

	const size_t length = strlen(worker) + strspn(name + strlen(worker), "0123456789u:H");

	return length > strlen(worker) && (name[length] == '-' || name[length] == '+') ? length : strlen(name);
}

static bool apply_task(struct xp_processes *processes, const struct xp_fact *fact)
{
	if (fact->task.change > XP_TASK_RENAMED)
		return true;

	const char *name = xp_fact_text(fact, XP_FACT_TEXT);
	struct xp_change change = {.time = fact->task.time, .kind = (enum xp_change_kind)fact->task.change};

	if (change.kind == XP_FORKED) {
		change.fork.parent = (uint32_t)fact->task.parent;
		change.fork.is_shortened = false;
		change.fork.donor = (struct xp_ancestor){.pid = change.fork.parent, .time = change.time};
	} else {
		change.name = xp_intern(&processes->names, name, own_name_length(name));
		if (change.name == XP_NONE)
			return false;
	}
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

bool xp_processes_add(struct xp_processes *processes, const struct xp_fact *fact)
{
	processes->version++;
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

/* Each is made to last as long as any before it, so that a lookup needs only the latest. */
static void settle_lost(struct xp_processes *processes)
{
	const size_t first = xp_sort_in(&processes->lost, from, processes->nr_settled_lost);
	struct xp_span *lost = processes->lost.items;

	for (size_t i = MAX(first, 1); i < processes->lost.count; i++)
		lost[i].last = MAX(lost[i].last, lost[i - 1].last);
	processes->nr_settled_lost = processes->lost.count;
}

bool xp_processes_settle(struct xp_processes *processes)
{
	settle_lost(processes);
	xp_each (index, &processes->unsettled)
		xp_history_settle(&processes->items.items[*index]);
	processes->unsettled.count = 0;
	return !xp_out_of_memory();
}

bool xp_processes_apply(struct xp_processes *processes, const struct xp_fact *fact)
{
	const bool is_added = xp_processes_add(processes, fact);

	return xp_processes_settle(processes) && is_added;
}

bool xp_may_be_generated(const char *path)
{
	static const char *const beginnings[] = {
		"[anon", "[heap]", "[stack", "/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV",
	};

	for (size_t i = 0; i < XP_COUNT(beginnings); i++)
		if (!strncmp(path, beginnings[i], strlen(beginnings[i])))
			return true;
	return false;
}

static uint32_t copy_key(struct xp_interner *to, const struct xp_interner *from, uint32_t index)
{
	return xp_intern(to, xp_interned_key(from, index), from->entries.items[index].size);
}

static void copy_change(struct xp_processes *to, const struct xp_processes *from, uint32_t pid, struct xp_change change)
{
	if (change.kind == XP_MAPPED) {
		const uint32_t former = change.mapping.file;

		change.mapping.file = copy_key(&to->files, &from->files, former);
		if (change.mapping.file != XP_NONE)
			to->files.entries.items[change.mapping.file].value = former;
	} else if (change.kind != XP_FORKED) {
		change.name = copy_key(&to->names, &from->names, change.name);
	}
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
	xp_processes_settle(&kept);
	kept.version = processes->version + 1;
	xp_processes_free(processes);
	*processes = kept;
}

/* With the ancestors that it may have inherited from. */
static void mark_needed(struct xp_processes *processes, uint32_t pid)
{
	uint64_t time = XP_FOREVER;

	for (unsigned int i = 0; i <= XP_MAX_ANCESTORS; i++) {
		struct xp_history *history = xp_history_of(processes, pid);

		if (!history)
			return;
		history->is_needed = true;

		const struct xp_birth birth = xp_process_birth(processes, pid, time);

		if (!birth.forked_at)
			return;
		pid = birth.parent;
		time = birth.forked_at;
	}
}

void xp_processes_forget_gone(struct xp_processes *processes)
{
	struct xp_interner pids = {0};
	size_t nr_kept = 0;

	for (uint32_t i = 0; i < processes->items.count; i++) {
		const uint32_t *pid = xp_interned_key(&processes->pids, i);

		if (!processes->items.items[i].had_gone)
			mark_needed(processes, *pid);
	}
	for (uint32_t i = 0; i < processes->items.count; i++) {
		const uint32_t *pid = xp_interned_key(&processes->pids, i);
		struct xp_history process = processes->items.items[i];

		if (!process.is_needed || xp_intern(&pids, pid, sizeof(*pid)) == XP_NONE) {
			xp_history_free(&process);
			continue;
		}
		process.is_needed = false;
		process.had_gone = !xp_process_exists(*pid);
		processes->items.items[nr_kept++] = process;
	}
	processes->items.count = nr_kept;
	xp_interner_free(&processes->pids);
	processes->pids = pids;
	processes->version++;
}

void xp_processes_free(struct xp_processes *processes)
{
	xp_interner_free(&processes->pids);
	xp_each (process, &processes->items)
		xp_history_free(process);
	free(processes->items.items);
	xp_interner_free(&processes->names);
	xp_interner_free(&processes->files);
	free(processes->lost.items);
	free(processes->unsettled.items);
	*processes = (struct xp_processes){0};
}
