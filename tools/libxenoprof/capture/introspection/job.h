/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job: a sample whose task, and the rest of whose stack, a guest's reader is to find. And the answer to one. */
#ifndef XP_CAPTURE_INTROSPECTION_JOB_H
#define XP_CAPTURE_INTROSPECTION_JOB_H

#include "arch/stack.h"
#include "recording/site.h"

/* What a polled vCPU's registers show of their thread. */
struct xp_thread_marks {
	uint64_t kernel_stack;	 /* an address in it, or 0 */
	uint64_t thread_pointer; /* of its program */
};

/* Its site, its findings, the earlier findings and the windows follow, in that order. Each size is whole words. */
struct xp_job {
	uint32_t site_size, findings_size;
	uint32_t earlier_size; /* if dom0 made the reads: of those that it made before it had the vCPU's registers */
	uint32_t windows_size;
	struct xp_thread_marks marks; /* with earlier findings */
	struct xp_sample sample;
	bool has_program; /* the site's last frame is a program's, and these are its registers */
	struct xp_registers registers;
};

/* The program's callers follow. */
struct xp_job_answer {
	uint64_t number; /* of its process; 0 if there is no task */
	uint32_t pid, tid;
	uint8_t nr_callers;
	uint8_t flags, cut;	  /* of the site, as far as they are about its stack */
	uint8_t has_left_program; /* by exit or exec, so the site's last frame is of nothing */
	uint32_t pad;
};

static inline const struct xp_site *xp_job_site(const struct xp_job *job)
{
	return (const void *)(job + 1);
}

static inline const struct xenoprof_findings *xp_job_findings(const struct xp_job *job)
{
	return (const void *)((const uint8_t *)(job + 1) + job->site_size);
}

/* NULL if there are none. */
static inline const struct xenoprof_findings *xp_job_earlier(const struct xp_job *job)
{
	return job->earlier_size ? (const void *)((const uint8_t *)xp_job_findings(job) + job->findings_size) : NULL;
}

static inline struct xp_windows xp_job_windows(const struct xp_job *job)
{
	const uint8_t *first = (const uint8_t *)xp_job_findings(job) + job->findings_size + job->earlier_size;

	return (struct xp_windows){.first = first, .end = first + job->windows_size};
}

static inline const struct xp_job *xp_next_job(const struct xp_job *job)
{
	return (const void *)xp_job_windows(job).end;
}

#endif
