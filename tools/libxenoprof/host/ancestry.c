// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks into a process's history as far back as its last exec. If it meets a fork first, it goes on in the parent's. */
#include "host/by_time.h"
#include "host/history.h"

/* A walk back from a process through its ancestors. */
struct walk {
	const struct xp_processes *processes;
	const struct xp_history *history;
	const struct xp_change *last; /* of those that had happened; NULL once nothing more is known */
	unsigned int nr_ancestors;
};

bool xp_processes_are_lost(const struct xp_processes *processes, uint64_t time, struct xp_span *span)
{
	const size_t count = xp_count_by_time(&processes->lost, from, time, span);

	if (!count)
		return false;

	const struct xp_span *lost = &processes->lost.items[count - 1];

	xp_span_split(span, time, lost->last + 1);
	return time <= lost->last;
}

static void walk_seek(struct walk *walk, uint32_t pid, uint64_t time, struct xp_span *span)
{
	walk->history = xp_history_of(walk->processes, pid);
	walk->last = walk->history ? xp_history_at(walk->history, time, span) : NULL;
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
	const struct xp_change *change = origin == XP_NONE ? NULL : &walk->history->changes.items[origin];

	walk->last = NULL;
	if (change && change->kind == XP_FORKED && ++walk->nr_ancestors <= XP_MAX_ANCESTORS)
		walk_seek(walk, change->fork.donor.pid, change->fork.donor.time, &XP_ALWAYS);
}

const char *xp_process_name(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	for (struct walk walk = walk_begin(processes, pid, time, span); walk.last; walk_to_parent(&walk)) {
		const uint32_t named = walk.last->summary.named;

		if (named != XP_NONE)
			return xp_interned_key(&processes->names, walk.history->changes.items[named].name);
	}
	return NULL;
}

uint32_t xp_process_program(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span)
{
	struct walk walk = walk_begin(processes, pid, time, span);
	uint32_t oldest_file = XP_NONE;

	for (; walk.last; walk_to_parent(&walk))
		if (walk.last->summary.program != XP_NONE)
			oldest_file = walk.history->changes.items[walk.last->summary.program].mapping.file;
	/* Short of the first ancestor, that file is a library. */
	return walk.nr_ancestors > XP_MAX_ANCESTORS ? XP_NONE : oldest_file;
}

struct xp_birth xp_process_birth(const struct xp_processes *processes, uint32_t pid, uint64_t time)
{
	struct walk walk = {.processes = processes};

	walk_seek(&walk, pid, time, &XP_ALWAYS);
	if (!walk.last || walk.last->summary.birth == XP_NONE)
		return (struct xp_birth){0};

	const struct xp_change *changes = walk.history->changes.items;
	const struct xp_history_summary *summary = &walk.last->summary;
	struct xp_birth birth = {.time = changes[summary->birth].time};

	if (summary->fork != XP_NONE) {
		birth.forked_at = changes[summary->fork].time;
		birth.parent = changes[summary->fork].fork.parent;
	}
	return birth;
}

const struct xp_mapping *xp_process_mapping(const struct xp_processes *processes, uint32_t pid, uint64_t time,
					    uint64_t address, struct xp_span *span, struct xp_span *around)
{
	struct xp_span unused = XP_ALWAYS;

	for (struct walk walk = walk_begin(processes, pid, time, span); walk.last; walk_to_parent(&walk)) {
		const struct xp_mapping *mapping =
			xp_history_mapping(walk.history, walk.last, address, around ? around : &unused);

		if (mapping)
			return mapping;
	}
	return NULL;
}

/* The fork that made an ancestor, if that had changed nothing since; or NULL. */
static struct xp_change *bare_fork(const struct xp_processes *processes, struct xp_ancestor ancestor)
{
	const struct xp_history *history = xp_history_of(processes, ancestor.pid);
	struct xp_change *last = history ? xp_history_at(history, ancestor.time, &XP_ALWAYS) : NULL;

	return last && last->kind == XP_FORKED ? last : NULL;
}

/* Every fork on the way gets the same donor, so that none is passed twice. */
static void shorten(const struct xp_processes *processes, struct xp_change *first)
{
	struct xp_ancestor donor = first->fork.donor;
	struct xp_change *change = first;
	size_t length = 0;

	for (; change && !change->fork.is_shortened; change = bare_fork(processes, donor)) {
		change->fork.is_shortened = true;
		donor = change->fork.donor;
		length++;
	}
	if (change)
		donor = change->fork.donor;
	for (change = first; change && length; length--) {
		struct xp_change *next = bare_fork(processes, change->fork.donor);

		change->fork.donor = donor;
		change = next;
	}
}

void xp_processes_shorten_ancestry(struct xp_processes *processes)
{
	xp_each (history, &processes->items)
		xp_each (change, &history->changes)
			if (change->kind == XP_FORKED)
				shorten(processes, change);
}
