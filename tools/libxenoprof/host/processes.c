// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Keeps each process as its history: a list of changes in the order of their times. A lookup walks back through that
 * list as far as the last exec. If it meets a fork first, it goes on in the parent's list.
 *
 * A JIT compiler can make millions of changes. So a long list is also cut into blocks, of several sizes, and the walk
 * passes a whole block with one search of its overlay.
 */
#include "host/overlay.h"
#include "host/processes.h"

/* A damaged recording can make a process its own ancestor. */
enum { MAX_ANCESTORS = 256 };
/* The smallest block has 2^6 changes, and one of the next level 2^3 times as many. */
enum { BLOCK_BITS = 6, LEVEL_BITS = 3, NR_LEVELS = 8 };

/* What happened to a process: an enum xp_task_change, or a new mapping. */
enum change_kind {
	SEEN = XP_TASK_SEEN,
	FORKED = XP_TASK_FORKED,
	EXECED = XP_TASK_EXECED,
	RENAMED = XP_TASK_RENAMED,
	MAPPED,
};

/* What a history comes to at one of its changes. Each is the index of a change, or XP_NONE. */
struct summary {
	uint32_t origin;  /* the last that is SEEN, FORKED or EXECED */
	uint32_t birth;	  /* the last that is FORKED or EXECED */
	uint32_t named;	  /* since the origin, the last that has a name */
	uint32_t program; /* since the origin, the first that maps a file */
};

/* One step of a history. */
struct change {
	uint64_t time;
	enum change_kind kind;
	union {
		uint32_t name;	 /* if SEEN, EXECED or RENAMED: an index in the names */
		uint32_t parent; /* if FORKED: its pid */
	};
	struct xp_mapping mapping; /* if MAPPED */
	struct summary summary;
};

/* The first so many blocks of one size. */
struct level {
	XP_VECTOR(struct xp_overlay) blocks;
};

/* The history of one pid, which may be that of several processes in turn. */
struct xp_process {
	XP_VECTOR(struct change) changes;
	struct level *levels; /* NR_LEVELS of them, or NULL while it is short */
	bool had_gone;	      /* at the last xp_processes_forget_gone(), with no change since */
	bool is_needed;	      /* during that */
};

/* A walk back from a process through its ancestors. */
struct walk {
	const struct xp_processes *processes;
	const struct xp_process *process;
	const struct change *last; /* of those that had happened; NULL once nothing more is known */
	unsigned int nr_ancestors;
};

static size_t block_size(unsigned int level)
{
	return (size_t)1 << (BLOCK_BITS + level * LEVEL_BITS);
}

static void get_range(const void *changes, uint32_t number, uint64_t *start, uint64_t *end)
{
	const struct xp_mapping *mapping = &((const struct change *)changes)[number].mapping;

	*start = mapping->start;
	*end = mapping->end;
}

/* Those that reach as far as that change. */
static void drop_blocks(struct xp_process *process, size_t index)
{
	for (unsigned int i = 0; process->levels && i < NR_LEVELS; i++) {
		struct level *level = &process->levels[i];

		while (level->blocks.count > index / block_size(i))
			free(level->blocks.items[--level->blocks.count].pieces.items);
	}
}

/* A block that was dropped waits until the next one is full, so that late facts cannot have it built over and over. */
static bool build_blocks(struct xp_process *process)
{
	const size_t count = process->changes.count;

	for (unsigned int i = 0; i < NR_LEVELS && count % block_size(i) == 0; i++) {
		if (!process->levels)
			process->levels = xp_alloc_array(NR_LEVELS, sizeof(*process->levels));
		if (!process->levels)
			return false;

		struct level *level = &process->levels[i];

		for (size_t first = level->blocks.count * block_size(i); first < count; first += block_size(i)) {
			struct xp_overlay *block = xp_push(&level->blocks);

			if (!block)
				return false;
			if (!xp_overlay_build(block, get_range, process->changes.items, (uint32_t)first,
					      (uint32_t)block_size(i))) {
				drop_blocks(process, first);
				return false;
			}
		}
	}
	return true;
}

static void summarize(const struct xp_processes *processes, struct change *changes, uint32_t index)
{
	static const struct summary empty = {.origin = XP_NONE, .birth = XP_NONE, .named = XP_NONE, .program = XP_NONE};
	struct change *change = &changes[index];
	struct summary summary = index ? change[-1].summary : empty;

	if (change->kind == MAPPED) {
		/* An exec maps the program before any library. Names such as "[vdso]" are not files. */
		if (summary.program == XP_NONE && xp_file_path(processes, change->mapping.file)[0] == '/')
			summary.program = index;
	} else if (change->kind == RENAMED) {
		summary.named = index;
	} else {
		summary.origin = index;
		summary.named = change->kind == FORKED ? XP_NONE : index;
		summary.program = XP_NONE;
		if (change->kind != SEEN)
			summary.birth = index;
	}
	change->summary = summary;
}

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
	process->had_gone = false;

	const uint32_t place = (uint32_t)(slot - process->changes.items);

	for (uint32_t i = place; i < process->changes.count; i++)
		summarize(processes, process->changes.items, i);
	drop_blocks(process, place);
	return build_blocks(process);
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
	struct change change = {
		.time = fact->task.time,
		.kind = (enum change_kind)fact->task.change,
		.name = xp_intern(&processes->names, name, own_name_length(name)),
	};

	if (change.name == XP_NONE)
		return false;
	if (change.kind == FORKED)
		change.parent = (uint32_t)fact->task.parent;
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

/* Move the walk to that pid's history as it was at that time. span may be NULL. */
static void walk_seek(struct walk *walk, uint32_t pid, uint64_t time, struct xp_span *span)
{
	const uint32_t index = xp_intern_find(&walk->processes->pids, &pid, sizeof(pid));

	walk->last = NULL;
	if (index >= walk->processes->items.count)
		return;

	const struct xp_process *process = &walk->processes->items.items[index];
	const size_t count = xp_count_up_to(&process->changes, time, time);

	walk->process = process;
	if (count)
		walk->last = &process->changes.items[count - 1];
	if (!span)
		return;
	if (count)
		xp_span_split(span, time, process->changes.items[count - 1].time);
	if (count < process->changes.count)
		xp_span_split(span, time, process->changes.items[count].time);
}

static struct walk walk_begin(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	struct walk walk = {.processes = processes};

	if (!xp_processes_are_lost(processes, time, span))
		walk_seek(&walk, pid, time, span);
	return walk;
}

/* Only a child of fork() inherits anything. */
static void walk_to_parent(struct walk *walk)
{
	const uint32_t origin = walk->last->summary.origin;
	const struct change *change = origin == XP_NONE ? NULL : &walk->process->changes.items[origin];

	walk->last = NULL;
	if (change && change->kind == FORKED && walk->nr_ancestors++ < MAX_ANCESTORS)
		walk_seek(walk, change->parent, change->time, NULL);
}

const char *xp_process_name(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	for (struct walk walk = walk_begin(processes, pid, time, span); walk.last; walk_to_parent(&walk)) {
		const uint32_t named = walk.last->summary.named;

		if (named != XP_NONE)
			return xp_interned_key(&processes->names, walk.process->changes.items[named].name);
	}
	return NULL;
}

uint32_t xp_process_program(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	uint32_t oldest_file = XP_NONE;

	for (struct walk walk = walk_begin(processes, pid, time, span); walk.last; walk_to_parent(&walk))
		if (walk.last->summary.program != XP_NONE)
			oldest_file = walk.process->changes.items[walk.last->summary.program].mapping.file;
	return oldest_file;
}

struct xp_birth xp_process_birth(const struct xp_processes *processes, uint32_t pid, uint64_t time)
{
	struct walk walk = {.processes = processes};

	walk_seek(&walk, pid, time, NULL);
	if (!walk.last || walk.last->summary.birth == XP_NONE)
		return (struct xp_birth){0};

	const struct change *changes = walk.process->changes.items;
	struct xp_birth birth = {.time = changes[walk.last->summary.birth].time};
	uint32_t index = walk.last->summary.birth;

	for (unsigned int i = 0; i < MAX_ANCESTORS && index && index != XP_NONE && changes[index].kind == EXECED; i++)
		index = changes[index - 1].summary.birth;
	if (index != XP_NONE && changes[index].kind == FORKED) {
		birth.forked_at = changes[index].time;
		birth.parent = changes[index].parent;
	}
	return birth;
}

/* The level of the largest block that ends at end and begins no sooner than first; or -1. */
static int largest_block(const struct xp_process *process, size_t first, size_t end)
{
	int largest = -1;

	for (unsigned int i = 0; process->levels && i < NR_LEVELS; i++) {
		const size_t size = block_size(i);

		if (end % size || end - first < size)
			break;
		if (end / size <= process->levels[i].blocks.count)
			largest = (int)i;
	}
	return largest;
}

/* Among the process's own changes. The newest mapping of an address has replaced the others. */
static const struct xp_mapping *find_own_mapping(const struct walk *walk, uint64_t address, struct xp_span *around)
{
	const struct change *changes = walk->process->changes.items;
	const size_t first = walk->last->summary.origin == XP_NONE ? 0 : walk->last->summary.origin;

	for (size_t end = (size_t)(walk->last - changes) + 1; end > first;) {
		const int level = largest_block(walk->process, first, end);

		if (level >= 0) {
			const size_t size = block_size((unsigned int)level);

			end -= size;

			const uint32_t found = xp_overlay_find(&walk->process->levels[level].blocks.items[end / size],
							       address, around);

			if (found != XP_NONE)
				return &changes[found].mapping;
			continue;
		}

		/* A change of another kind has an empty one. */
		const struct xp_mapping *mapping = &changes[--end].mapping;

		xp_span_split(around, address, mapping->start);
		xp_span_split(around, address, mapping->end);
		if (xp_mapping_contains(mapping, address))
			return mapping;
	}
	return NULL;
}

const struct xp_mapping *xp_process_mapping(const struct xp_processes *processes, uint32_t pid, uint64_t time,
					    uint64_t address, struct xp_span *span, struct xp_span *around)
{
	struct xp_span unused = XP_ALWAYS;

	for (struct walk walk = walk_begin(processes, pid, time, span); walk.last; walk_to_parent(&walk)) {
		const struct xp_mapping *mapping = find_own_mapping(&walk, address, around ? around : &unused);

		if (mapping)
			return mapping;
	}
	return NULL;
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

static void copy_change(struct xp_processes *to, const struct xp_processes *from, uint32_t pid, struct change change)
{
	if (change.kind == MAPPED) {
		const uint32_t former = change.mapping.file;

		change.mapping.file = copy_key(&to->files, &from->files, former);
		if (change.mapping.file != XP_NONE)
			to->files.entries.items[change.mapping.file].value = former;
	} else if (change.kind != FORKED) {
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
	xp_processes_free(processes);
	*processes = kept;
}

static void free_process(struct xp_process *process)
{
	drop_blocks(process, 0);
	for (unsigned int i = 0; process->levels && i < NR_LEVELS; i++)
		free(process->levels[i].blocks.items);
	free(process->levels);
	free(process->changes.items);
}

/* With the ancestors that it may have inherited from. */
static void mark_needed(struct xp_processes *processes, uint32_t pid)
{
	uint64_t time = XP_FOREVER;

	for (unsigned int i = 0; i <= MAX_ANCESTORS; i++) {
		const uint32_t index = xp_intern_find(&processes->pids, &pid, sizeof(pid));

		if (index >= processes->items.count)
			return;
		processes->items.items[index].is_needed = true;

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
		struct xp_process process = processes->items.items[i];

		if (!process.is_needed || xp_intern(&pids, pid, sizeof(*pid)) == XP_NONE) {
			free_process(&process);
			continue;
		}
		process.is_needed = false;
		process.had_gone = !xp_process_exists(*pid);
		processes->items.items[nr_kept++] = process;
	}
	processes->items.count = nr_kept;
	xp_interner_free(&processes->pids);
	processes->pids = pids;
}

void xp_processes_free(struct xp_processes *processes)
{
	xp_interner_free(&processes->pids);
	xp_each (process, &processes->items)
		free_process(process);
	free(processes->items.items);
	xp_interner_free(&processes->names);
	xp_interner_free(&processes->files);
	free(processes->lost.items);
	*processes = (struct xp_processes){0};
}
