/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The samples of one guest that wait for its reader, and what becomes of them. What the reader says is not trusted. */
#ifndef XP_CAPTURE_INTROSPECTION_WAITING_H
#define XP_CAPTURE_INTROSPECTION_WAITING_H

#include "capture/introspection/job.h"
#include "capture/introspection/read_list.h"
#include "capture/sink.h"
#include "unwind/unwind.h"

/* What a source has for a sample, beside its site. */
struct xp_sample_clues {
	const struct xenoprof_findings *findings;
	const struct xenoprof_findings *earlier; /* or NULL; see struct xp_job */
	struct xp_thread_marks marks;
	struct xp_stack_rest rest; /* its windows are copies */
};

/* Set the first three fields, and leave the rest zero. */
struct xp_waiting {
	struct xp_sink *sink;
	struct xp_unwinder *unwinder; /* or NULL */
	uint16_t domain;
	struct xp_buffer jobs;
	size_t sent;	   /* the size of the first jobs, which the reader has */
	bool is_abandoned; /* those have been emitted without its answers */
	size_t debt;	   /* bytes of names that it has had, beyond what its samples have earned */
};

void xp_waiting_add(struct xp_waiting *waiting, const struct xp_sample *sample, const struct xp_site *site,
		    const struct xp_sample_clues *clues);
/* Copy as many jobs as fit, and return their size. */
size_t xp_waiting_send(struct xp_waiting *waiting, uint8_t *out, size_t room);
/* These three emit the parts of a struct xp_job_results. False if they make no sense, or are too large. */
bool xp_waiting_take_facts(struct xp_waiting *waiting, struct xp_cursor in);
bool xp_waiting_take_pieces(struct xp_waiting *waiting, struct xp_cursor in);
bool xp_waiting_take_answers(struct xp_waiting *waiting, struct xp_cursor in);
/* Emit them all now, with no task, and free them. */
void xp_waiting_give_up(struct xp_waiting *waiting);
/* For a sample that cannot wait: finish its stack without its program's tables, and emit it. */
void xp_emit_without_task(struct xp_sink *sink, struct xp_unwinder *unwinder, const struct xp_sample *sample,
			  struct xp_site *site, const struct xp_stack_rest *rest);

#endif
