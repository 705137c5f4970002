/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sampler: samples this Linux through perf_event. It is all of the linux source, and dom0's part of poll. */
#ifndef XP_SOURCE_PERF_SAMPLER_H
#define XP_SOURCE_PERF_SAMPLER_H

#include "capture/local_symbols.h"
#include "capture/perf_ring.h"
#include "capture/ring_budget.h"
#include "capture/tasks.h"
#include "source/perf/perf_events.h"
#include "source/perf/records.h"

/* What the linux source calls its own domain. */
#define XP_LINUX_DOMAIN_NAME "linux"

/* One of Linux's CPUs, with a ring for each event. */
struct xp_sampler_cpu {
	struct xp_perf_ring rings[XENOPROF_MAX_EVENTS];
	uint64_t lost[XENOPROF_MAX_EVENTS];	    /* as told in the rings */
	uint64_t lost_earlier;			    /* by rings that ended when it went offline */
	uint64_t throttled_at[XENOPROF_MAX_EVENTS]; /* 0 while it is not throttled */
	uint64_t throttled_ns;
	uint16_t physical; /* the CPU that its samples are filed under */
};

/* Who sees to KVM's guests. One that is all zero leaves their samples with their processes. */
struct xp_sampler_guests {
	/* Take a sample that fell in a guest. False if it cannot tell in which. */
	bool (*take)(void *context, const struct xp_perf_sample *sample, uint16_t cpu, uint8_t event);
	/* That CPU has new events, which are still off. */
	void (*add_cpu)(void *context, unsigned int cpu);
	void *context;
};

/* The events on every CPU, and what is needed to name their samples. Its owner sets the fields above the first gap. */
struct xp_sampler {
	struct xp_sink *sink;
	int epoll;		     /* the set that its descriptors join */
	bool drops_idle;	     /* drop the idle task's samples */
	bool is_muted;		     /* take none at all */
	bool is_unlisted;	     /* only count them, with their tasks */
	unsigned int nr_other_users; /* of the rings' budget, each of whom gets as much as the sampler */
	struct xp_sampler_guests guests;

	bool children_only, sampling, sees_every_pid;
	unsigned int depth;
	struct xp_perf_events events;
	struct xp_ring_budget budget;
	XP_VECTOR(struct xp_sampler_cpu) cpus;
	XP_VECTOR(int) anchors; /* with children_only */
	struct xp_local_symbols symbols;
	const struct xp_symtab *kernel; /* the running one's, or NULL */
	uint64_t idle_pc;		/* the last address in it that was found to be idle */
	struct xp_tasks *tasks;
	struct xp_unwinder *unwinder;
	uint64_t samples;
	uint64_t started_at, sampling_ns, rescanned_at;
};

/* Choose the events, and emit them and the kernel's symbols. Close it even after a failure. */
bool xp_sampler_open(struct xp_sampler *sampler, const struct xp_capture_config *config, struct xp_error *error);
bool xp_sampler_start(struct xp_sampler *sampler, struct xp_error *error);
void xp_sampler_collect(struct xp_sampler *sampler);
void xp_sampler_stop(struct xp_sampler *sampler);
/* What the sink has been given for that CPU, by anyone, and this sampler's losses there. */
struct xp_counts xp_sampler_counts(const struct xp_sampler *sampler, unsigned int cpu);
/* What its rings leave of the budget. */
size_t xp_sampler_spare_pages(const struct xp_sampler *sampler);
/* Free what it has of programs that have gone. */
void xp_sampler_forget(struct xp_sampler *sampler);
void xp_sampler_close(struct xp_sampler *sampler);

#endif
