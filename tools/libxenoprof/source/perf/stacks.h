/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The stacks in perf_event's samples. */
#ifndef XP_SOURCE_PERF_STACKS_H
#define XP_SOURCE_PERF_STACKS_H

#include "source/perf/records.h"
#include "unwind/unwind.h"

void xp_perf_ask_for_stacks(struct perf_event_attr *attr);
/* Copy more of each stack, if the event's rings are so large that they can spare the room. */
void xp_perf_fit_stacks(struct perf_event_attr *attr, size_t ring_size);
/* To a site that has its PC, from a sample of that event. */
void xp_perf_add_callers(struct xp_unwinder *unwinder, unsigned int depth, const struct xp_perf_sample *record,
			 struct xp_site *site);

#endif
