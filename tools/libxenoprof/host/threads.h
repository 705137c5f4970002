/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What threads were called, at any time of the recording. A process's first thread has the process's name. */
#ifndef XP_HOST_THREADS_H
#define XP_HOST_THREADS_H

#include "host/processes.h"
#include "recording/site.h"

/* Those of the recorder's domain, and of introspected guests. One that is all zero is empty. */
struct xp_threads {
	struct xp_interner keys;
	XP_VECTOR(struct xp_thread) items; /* as numbered by the keys */
	struct xp_interner names;
};

/* Take in a fact about a thread. False if memory has run out. */
bool xp_threads_add(struct xp_threads *threads, const struct xp_fact *fact);
/* After the last, and before any lookup. */
void xp_threads_settle(struct xp_threads *threads);
/* Of a site's thread, which is not its process's first; NULL if it is not known. It narrows the span. */
const char *xp_thread_name(const struct xp_threads *threads, const struct xp_processes *processes,
			   const struct xp_site *site, uint64_t time, struct xp_span *span);
void xp_threads_free(struct xp_threads *threads);

#endif
