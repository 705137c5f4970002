/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A trace, and its exits added up. */
#ifndef XP_EXITS_INPUT_H
#define XP_EXITS_INPUT_H

#include "analysis/exits/exits.h"
#include "analysis/exits/histogram.h"
#include "analysis/names.h"

/* input.c */
struct xp_trace_input {
	const uint8_t *bytes;
	size_t size;
	struct xp_host host; /* empty for a file of xentrace's */
	bool is_traced;
	struct xp_buffer copy;
	void *mapped;
};

bool xp_trace_input_open(struct xp_trace_input *input, const char *path, bool with_symbols,
			 const struct xp_notifier *notifier, struct xp_error *error);
void xp_trace_input_close(struct xp_trace_input *input);

/* tally.c. The first keys are those of enum xp_detail. */
enum xp_exit_key { XP_BY_DOMAIN = XP_NR_DETAILS, XP_BY_VCPU, XP_BY_REASON, XP_BY_SYMBOL, XP_NR_EXIT_KEYS };

struct xp_exit_row {
	uint64_t of[XP_NR_EXIT_KEYS]; /* 0 where it was not asked for */
	uint64_t is_write;
	uint64_t count, in_multicall, descheduled, handling, p50, p99, min, max;
	struct xp_histogram times;
};

#define XP_RECENT_ROW_BITS 10

struct xp_exit_rows {
	struct xp_interner keys;
	struct xp_recent_row {
		uint64_t short_key;
		struct xp_exit_row *row;
	} recent[1 << XP_RECENT_ROW_BITS];
	XP_VECTOR(struct xp_exit_row) rows; /* in the end: by domain, and the most frequent first */
};

struct xp_exit_tally {
	unsigned int keys;	      /* a bit for each */
	struct xp_resolver *resolver; /* for symbols */
	uint8_t is_left_out[XP_UNKNOWN_DOMAIN + 1];

	struct xp_exit_rows exits, hypercalls;
	struct xp_trace_totals totals;
	struct xp_strings strings;
	struct xp_interner symbols; /* by domain and address; the value is a name + 1 */
};

/* False if out of memory. */
bool xp_tally_exits(struct xp_exit_tally *tally, struct xp_merge *merge);
void xp_exit_tally_free(struct xp_exit_tally *tally);

#endif
