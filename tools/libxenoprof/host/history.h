/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The history of one pid, which may be that of several processes in turn: its changes, in the order of their times. */
#ifndef XP_HOST_HISTORY_H
#define XP_HOST_HISTORY_H

#include "host/processes.h"
#include "host/range_index.h"

/* A lookup goes back through no more ancestors. A damaged recording can make a process its own. */
enum { XP_MAX_ANCESTORS = 256 };

/* What happened to a process: an enum xp_task_change, or a new mapping. */
enum xp_change_kind {
	XP_SEEN = XP_TASK_SEEN,
	XP_FORKED = XP_TASK_FORKED,
	XP_EXECED = XP_TASK_EXECED,
	XP_RENAMED = XP_TASK_RENAMED,
	XP_MAPPED,
};

/* What a history comes to at one of its changes. Each is the index of a change, or XP_NONE. */
struct xp_history_summary {
	uint32_t origin;  /* the last that is seen, forked or execed */
	uint32_t birth;	  /* the last that is forked or execed */
	uint32_t fork;	  /* the last that is forked */
	uint32_t named;	  /* since the origin, the last that has a name */
	uint32_t program; /* since the origin, the first that maps a file */
};

/* A process as it was at some time. */
struct xp_ancestor {
	uint32_t pid;
	uint64_t time;
};

/* One step of a history. */
struct xp_change {
	uint64_t time;
	union {
		uint32_t name; /* if it is seen, execed or renamed: an index in the names */
		struct {
			uint32_t parent;
			bool is_shortened;
			struct xp_ancestor donor; /* whom it inherits from: at first its parent */
		} fork;
		struct xp_mapping mapping;
	};
	struct xp_history_summary summary;
	enum xp_change_kind kind : 8;
	bool maps_file;
};

/* One that is all zero is empty. */
struct xp_history {
	XP_VECTOR(struct xp_change) changes;
	struct xp_range_index mappings; /* of the changes that are settled */
	bool had_gone;			/* at the last xp_processes_forget_gone(), with no change since */
	bool is_needed;			/* during that */
};

/* Put the changes that have been appended in their places. Lookups need that. False if out of memory. */
bool xp_history_settle(struct xp_history *history);
void xp_history_free(struct xp_history *history);
/* The last change by that time, or NULL. It narrows the span. */
struct xp_change *xp_history_at(const struct xp_history *history, uint64_t time, struct xp_span *span);
/* Among the process's own changes up to that one; or NULL. */
const struct xp_mapping *xp_history_mapping(const struct xp_history *history, const struct xp_change *last,
					    uint64_t address, struct xp_span *around);

static inline bool xp_history_is_settled(const struct xp_history *history)
{
	return history->mappings.count == history->changes.count;
}

/* NULL if nothing is known of the pid. */
static inline struct xp_history *xp_history_of(const struct xp_processes *processes, uint32_t pid)
{
	const uint32_t index = xp_intern_find(&processes->pids, &pid, sizeof(pid));

	return index < processes->items.count ? &processes->items.items[index] : NULL;
}

#endif
