/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Numbered jobs, each in two steps. Any thread may prepare a job, and the caller's own finishes them all, in order.
 *
 * So results do not depend on the number of CPUs, and no callback of the library's user runs in another thread.
 * The threads last only as long as the call.
 */
#ifndef XP_BASE_JOBS_H
#define XP_BASE_JOBS_H

#include "base/common.h"

#define XP_MAX_THREADS 8
/* A job has one slot to itself from the start of its first step to the end of its second. */
#define XP_MAX_SLOTS (XP_MAX_THREADS + 2)

/* Some jobs. */
struct xp_jobs {
	size_t count;
	bool is_small; /* threads would cost more than they save */
	/* It runs beside other calls of both steps. If memory runs out in it, the job is not finished. */
	void (*prepare)(void *context, size_t job, unsigned int slot);
	/* False to leave the rest undone. It may be NULL. */
	bool (*finish)(void *context, size_t job, unsigned int slot);
	void *context;
};

/* Returns whether all were finished. It uses the CPUs that the caller may run on, as far as it can get threads. */
bool xp_run_jobs(const struct xp_jobs *jobs);

#endif
