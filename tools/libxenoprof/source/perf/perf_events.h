/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Events for perf_event: what this kernel has and allows, and their periods. */
#ifndef XP_SOURCE_PERF_PERF_EVENTS_H
#define XP_SOURCE_PERF_PERF_EVENTS_H

#include <linux/perf_event.h>

#include "capture/config.h"
#include "capture/events.h"
#include "capture/sink.h"

/* The events of a sampler, as numbered in the recording. */
struct xp_perf_events {
	struct perf_event_attr attrs[XENOPROF_MAX_EVENTS];
	unsigned int count;
};

/* Choose the events, try each, and emit them. */
bool xp_choose_perf_events(const struct xp_capture_config *config, struct xp_sink *sink, struct xp_perf_events *events,
			   struct xp_error *error);
/* How Linux is to be asked for an event. A model's own code means nothing to the other kind of core of a hybrid part.
 */
bool xp_make_perf_attr(const struct xenoprof_event *event, enum xp_event_kind kind, const struct xp_cpu *cpu,
		       bool is_hybrid, struct perf_event_attr *attr, struct xp_error *error);
/* 0 if such an event may be opened, or else an errno. */
int xp_try_perf_event(uint32_t type, uint64_t config, bool children_only, bool with_kernel);
/* The same for the timer, which every kernel with perf_event has. */
int xp_try_perf_timer(bool children_only, bool with_kernel);
/* Say what to do about the errno that the timer was refused with. */
void xp_explain_perf_refusal(int cause, bool children_only, struct xp_error *error);

#endif
