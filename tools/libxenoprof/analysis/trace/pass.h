/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A pass through the traces of a query's inputs, with one open at a time. */
#ifndef XP_ANALYSIS_TRACE_PASS_H
#define XP_ANALYSIS_TRACE_PASS_H

#include "analysis/domain_names.h"
#include "analysis/input.h"
#include "analysis/trace/follow.h"
#include "recording/trace_file.h"

/* The caller fills in the first five fields, and leaves the rest zero. */
struct xp_trace_pass {
	const struct xp_query *query;
	uint64_t given_hz; /* the user's word on the clock, or 0 */
	bool wants_symbols;
	struct xp_domain_names *names;	  /* is filled in */
	struct xp_provenance *provenance; /* likewise */

	/* Of the trace in hand. */
	struct xp_input input;
	struct xp_trace_file file;
	uint64_t hz;
	struct xp_trace_window window;

	uint64_t skipped_bytes;
};

/* Reads the trace in hand to its end. */
typedef bool xp_trace_reader(void *context, struct xp_trace_pass *pass, struct xp_error *error);

/* Give the reader each trace that is wanted and can be opened. */
bool xp_run_trace_pass(struct xp_trace_pass *pass, xp_trace_reader *read, void *context, struct xp_error *error);
/* Afterwards: say what was missing from the traces. */
void xp_notify_trace_losses(const struct xp_trace_pass *pass, uint64_t gaps, uint64_t lost_records);

/* Rounded, and no more than a JSON integer holds. */
static inline uint64_t xp_cycles_to_ns(uint64_t hz, uint64_t cycles)
{
	const unsigned __int128 ns = ((unsigned __int128)cycles * XP_NS_PER_SECOND + hz / 2) / hz;

	return (uint64_t)MIN(ns, INT64_MAX);
}

#endif
