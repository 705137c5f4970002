/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records in the ring of a sampling event, as the sampler asks for them. See perf_event_open(2). */
#ifndef XP_SOURCE_PERF_RECORDS_H
#define XP_SOURCE_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "base/base.h"

/* PERF_RECORD_SAMPLE, with PERF_SAMPLE_IP, _TID and _TIME. */
struct xp_perf_sample {
	struct perf_event_header header;
	uint64_t ip;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t rest[]; /* for xp_perf_parse_stacks() */
};

/* PERF_RECORD_LOST. */
struct xp_perf_lost {
	struct perf_event_header header;
	uint64_t id, lost;
};

/* The start of PERF_RECORD_THROTTLE and PERF_RECORD_UNTHROTTLE. */
struct xp_perf_throttle {
	struct perf_event_header header;
	uint64_t time;
};

/* The rest of a sample that has PERF_SAMPLE_CALLCHAIN, _REGS_USER and _STACK_USER. It points into the record. */
struct xp_perf_stacks {
	struct {
		uint64_t nr;
		const uint64_t *ips;
	} callchain;
	struct {
		uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE for a kernel thread, which has no registers and no stack */
		uint64_t bp, sp, ip;
	} regs;
	struct {
		const uint8_t *data;
		uint64_t dyn_size; /* how much of the data was filled in */
	} stack;
};

static inline struct xp_perf_stacks xp_perf_parse_stacks(const struct xp_perf_sample *sample)
{
	const uint64_t *next = sample->rest;
	struct xp_perf_stacks stacks = {0};

	stacks.callchain.nr = *next++;
	stacks.callchain.ips = next;
	next += stacks.callchain.nr;

	stacks.regs.abi = *next++;
	if (stacks.regs.abi == PERF_SAMPLE_REGS_ABI_NONE)
		return stacks;
	stacks.regs.bp = *next++;
	stacks.regs.sp = *next++;
	stacks.regs.ip = *next++;

	const uint64_t size = *next++;

	stacks.stack.data = (const uint8_t *)next;
	if (size)
		stacks.stack.dyn_size = next[size / sizeof(*next)];
	return stacks;
}

#endif
