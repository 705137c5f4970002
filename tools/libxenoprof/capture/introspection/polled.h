/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A polled vCPU stands still only for its registers. So its task is read before them and after, and may have changed.
 */
#ifndef XP_CAPTURE_INTROSPECTION_POLLED_H
#define XP_CAPTURE_INTROSPECTION_POLLED_H

#include "capture/introspection/job.h"
#include "capture/introspection/task.h"

/* Of a job's two findings, those of the task that had the registers. NULL if that cannot be told. */
const struct xenoprof_findings *xp_choose_findings(struct xp_guest *guest, const struct xp_task_lists *lists,
						   const struct xp_job *job);

#endif
