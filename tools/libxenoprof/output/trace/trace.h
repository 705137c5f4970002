/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the trace format share. All times are whole microseconds, which add up exactly in a double. */
#ifndef XP_OUTPUT_TRACE_TRACE_H
#define XP_OUTPUT_TRACE_TRACE_H

#include "output/formats.h"
#include "output/frame_table.h"

/* The process that has the CPUs as its threads. */
#define XP_TRACE_PID 1U

/* A trace that is being written. */
struct xp_trace {
	const struct xp_profile *profile;
	const struct xp_timeline *timeline;
	uint64_t sample_us;
	struct xp_frame_table frames;
	FILE *out;
};

/* The samples of one CPU. */
struct xp_cpu_track {
	const struct xp_timed_sample *samples;
	size_t count;
	unsigned int tid;
};

/* trace.c: when a sample begins, if the one before it ends at that time. */
uint64_t xp_trace_place(const struct xp_trace *trace, const struct xp_timed_sample *sample, uint64_t last_end);
/* Its domain and its frames, from the outermost. Returns how many. */
size_t xp_trace_path(struct xp_trace *trace, uint32_t row_id, uint32_t *path);

/* slices.c: write the outermost max_depth levels; with no file, only count them. Returns how many there are. */
uint64_t xp_write_slices(struct xp_trace *trace, const struct xp_cpu_track *track, size_t max_depth);

/* The nodes of all CPUs' profiles, whose ids must differ. All zero at first. */
struct xp_trace_nodes {
	uint32_t nr_written;
	XP_VECTOR(uint32_t) of_rows; /* by the row's id: its last node's */
};

/* samples.c */
void xp_write_cpu_profile(struct xp_trace *trace, const struct xp_cpu_track *track, struct xp_trace_nodes *nodes);

#endif
