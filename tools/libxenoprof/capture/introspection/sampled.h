/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes that a guest's samples have fallen in. This is where its reader does the jobs. */
#ifndef XP_CAPTURE_INTROSPECTION_SAMPLED_H
#define XP_CAPTURE_INTROSPECTION_SAMPLED_H

#include "capture/introspection/code_map.h"
#include "capture/introspection/job.h"

/* Set the files' first fields, the lists, the depth and the last number, and leave the rest zero. */
struct xp_sampled {
	struct xp_guest_files files;
	struct xp_task_lists lists;
	unsigned int depth;
	uint64_t last_number; /* of a process */

	struct xp_cfi *cfi;
	uint64_t round;
	struct xp_interner keys;
	XP_VECTOR(struct xp_sampled_process) processes; /* as numbered by the keys */
	struct xp_interner thread_names;
};

/* What a round of jobs gives. The facts and the pieces are what the recording lacks for those answers. */
struct xp_job_results {
	struct xp_buffer answers;
	struct xp_buffer facts;	 /* encoded, with no domain */
	struct xp_buffer pieces; /* of programs' symbol tables, likewise */
};

/* The jobs are the recorder's, and so are sound. What they hold is the guest's. */
void xp_do_jobs(struct xp_sampled *sampled, const uint8_t *jobs, size_t size, struct xp_job_results *results);
/* For a new file of the recording, which has been told nothing. */
void xp_sampled_forget(struct xp_sampled *sampled);
void xp_sampled_free(struct xp_sampled *sampled);

#endif
