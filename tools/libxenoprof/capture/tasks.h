/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Follows the recording domain's processes: their forks, execs and mappings.
 * A time in the recording is CLOCK_MONOTONIC_RAW + clock_offset.
 */
#ifndef XP_CAPTURE_TASKS_H
#define XP_CAPTURE_TASKS_H

#include "capture/sink.h"

struct xp_tasks;

/*
 * Emit every process, unless only children are followed, and from then on each change. Its descriptors join the epoll
 * set. NULL, after a notice, if the kernel refuses; that is harmless in the calls below.
 */
struct xp_tasks *xp_tasks_open(struct xp_sink *sink, int epoll, uint64_t clock_offset, bool children_only,
			       uint32_t ring_pages);
/* With children_only: follow these threads too, and emit their processes. Sets errno. */
bool xp_tasks_attach(struct xp_tasks *tasks, const struct xp_pids *threads);
/* Have the host drop the processes that had gone before the current file began. */
void xp_tasks_forget(struct xp_tasks *tasks);
/* Emit every process again, for a new file. */
void xp_tasks_describe(struct xp_tasks *tasks);
/* Emit the changes since the last call. */
void xp_tasks_collect(struct xp_tasks *tasks, uint64_t clock_offset);
/* Whether that CPU has been seen to come online since the last call. */
bool xp_tasks_take_arrival(struct xp_tasks *tasks, unsigned int cpu);
void xp_tasks_close(struct xp_tasks *tasks);

#endif
