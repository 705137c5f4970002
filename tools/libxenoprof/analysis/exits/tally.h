/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Exits and hypercalls, added up into rows by the keys that the user chose. Times are in cycles. */
#ifndef XP_ANALYSIS_EXITS_TALLY_H
#define XP_ANALYSIS_EXITS_TALLY_H

#include "analysis/trace/follow.h"
#include "analysis/trace/histogram.h"
#include "analysis/names.h"

#define XP_ROW_CACHE_BITS 10

/* What exits can be added up by. The first keys have the numbers of their details, so one mask serves for both. */
enum xp_exit_key {
	XP_BY_MSR = XP_DETAIL_MSR,
	XP_BY_PORT = XP_DETAIL_PORT,
	XP_BY_MMIO = XP_DETAIL_MMIO,
	XP_BY_HYPERCALL = XP_DETAIL_HYPERCALL,
	XP_BY_DOMAIN = XP_NR_DETAILS,
	XP_BY_VCPU,
	XP_BY_REASON,
	XP_BY_SYMBOL,
	XP_NR_EXIT_KEYS,
};

/* A set of keys is a word with this bit for each. */
#define XP_EXIT_KEY_BIT(key) (1U << (key))

/* What the exits or hypercalls of one row have in common. It has no padding, so that it can be hashed. */
struct xp_exit_row_key {
	uint64_t of[XP_NR_EXIT_KEYS]; /* 0 for a key that was not chosen */
	uint64_t is_write;	      /* of the MSR, port or MMIO access */
};

/* The sums of one row. */
struct xp_exit_row {
	struct xp_exit_row_key key;
	uint64_t count, nr_timed;
	uint64_t in_multicall, at_most; /* of hypercalls: the second is the time up to each one's next event */
	uint64_t handling, descheduled;
	uint64_t min, p50, p99, max; /* of the handling of one that was timed */
	struct xp_histogram histogram;
};

/* The row that a vCPU's last exit of some reason, or its last hypercall of some number, went to. */
struct xp_cached_row {
	uint64_t tag;
	struct xp_exit_row *row; /* or NULL */
};

/* A table of rows. In the end they are sorted by domain, and then with the most frequent first. */
struct xp_exit_rows {
	XP_VECTOR(struct xp_exit_row) rows;
	struct xp_interner keys; /* numbers the rows until they are sorted */
	struct xp_cached_row cache[1 << XP_ROW_CACHE_BITS];
};

/* The caller fills in the first four fields, and may change all but the first between two traces. The rest is zero. */
struct xp_exit_tally {
	unsigned int keys;	      /* always with XP_BY_DOMAIN */
	struct xp_resolver *resolver; /* only for XP_BY_SYMBOL */
	bool is_left_out[XP_UNKNOWN_DOMAIN + 1];
	double scale; /* from the cycles of this trace to those of the first */

	struct xp_exit_rows exits, hypercalls;
	struct xp_trace_totals totals; /* of all traces; in the end its vCPUs are sorted too */
	struct xp_interner vcpu_ids;   /* numbers those until then */
	bool has_guest_run, has_timed_calls;
	struct xp_strings strings;  /* a row's symbol is an index in these */
	struct xp_interner symbols; /* by domain and PC; each value is such an index + 1 */
};

/* Read the stream to its end. False if memory has run out. */
bool xp_tally_exits(struct xp_exit_tally *tally, struct xp_event_stream *stream, struct xp_trace_window window);
/* After the last stream. */
void xp_exit_tally_finish(struct xp_exit_tally *tally);
/* It leaves the resolver to the caller. */
void xp_exit_tally_free(struct xp_exit_tally *tally);

#endif
