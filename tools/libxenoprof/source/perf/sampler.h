/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples this Linux through perf_event: all of the linux source, and dom0's part of poll. */
#ifndef XP_SAMPLER_H
#define XP_SAMPLER_H

#include "capture/events.h"
#include "capture/local.h"

/* perf_events.c */
struct xp_perf_events {
	struct perf_event_attr attrs[XENOPROF_MAX_EVENTS];
	unsigned int count;
};

/* Choose the events, try each, and emit them. */
bool xp_choose_perf_events(const struct xp_capture_config *options, struct xp_sink *output,
			   struct xp_perf_events *events, struct xp_error *error);
/* 0 if such an event may be opened, or else an errno. */
int xp_try_perf_event(uint32_t type, uint64_t config, bool children_only, bool with_kernel);
void xp_explain_perf_refusal(int cause, bool children_only, struct xp_error *error);

/* sampler.c */
struct xp_sampler_cpu {
	struct xp_perf_ring rings[XENOPROF_MAX_EVENTS];
	uint64_t lost[XENOPROF_MAX_EVENTS], throttled_at[XENOPROF_MAX_EVENTS];
	uint64_t throttled_ns;
	uint16_t physical; /* the CPU that its samples are filed under */
};

struct xp_sampler {
	struct xp_sink *output;
	int epoll;
	bool without_idle; /* drop the idle task's samples */
	bool is_muted;	   /* take none at all */

	bool children_only, sampling;
	unsigned int depth;
	struct xp_perf_events events;
	XP_VECTOR(struct xp_sampler_cpu) cpus;
	struct xp_local_symbols symbols;
	const struct xp_symtab *kernel;
	struct xp_tasks *tasks;
	struct xp_unwinder *unwinder;
	uint64_t samples, started_at, sampling_ns, surveyed_at;
};

/* The first four fields must be set. */
bool xp_sampler_open(struct xp_sampler *sampler, const struct xp_capture_config *options, struct xp_error *error);
bool xp_sampler_start(struct xp_sampler *sampler, struct xp_error *error);
void xp_sampler_collect(struct xp_sampler *sampler);
void xp_sampler_stop(struct xp_sampler *sampler);
/* What the output has been given for that CPU, by anyone, and this sampler's losses there. */
struct xp_counts xp_sampler_counts(const struct xp_sampler *sampler, unsigned int cpu);
void xp_sampler_close(struct xp_sampler *sampler);

#endif
