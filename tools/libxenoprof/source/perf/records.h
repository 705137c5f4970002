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
	uint64_t rest[]; /* for source/perf/stacks.c */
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

#endif
