/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows each vCPU through a stream of events: it pairs exits with entries, and times run states. All in cycles. */
#ifndef XP_ANALYSIS_TRACE_FOLLOW_H
#define XP_ANALYSIS_TRACE_FOLLOW_H

#include "recording/vcpu_events.h"

/* One VM exit, from leaving the guest to entering it again. */
struct xp_exit {
	uint32_t reason;
	uint64_t pc;
	unsigned int has_detail, is_write; /* a bit for each enum xp_detail */
	uint64_t details[XP_NR_DETAILS];   /* valid only where has_detail says so */
	uint64_t handling;		   /* its time on the CPU, in the hypervisor */
	uint64_t descheduled;		   /* the rest of its time */
};

/* A hypercall of a PV guest's. That of a multicall ends where its first part begins. */
struct xp_pv_call {
	uint32_t number;
	bool in_multicall;
	bool is_bounded; /* the vCPU's next event is in the trace, so it took no longer than elapsed */
	bool is_timed;	 /* that event was its end */
	uint64_t elapsed;
};

/* A time for which a vCPU surely was in one state. */
struct xp_stretch {
	enum xp_runstate state;
	uint64_t since, until;	/* from the trace's first event; cut to the window */
	uint64_t length;	/* before that cut */
	bool is_first, is_last; /* it may have begun before the trace, or gone on after it */
	uint32_t cpu;		/* where it ran; or where it went on to run, or XP_NONE */
};

/* A vCPU that the trace mentions. */
struct xp_traced_vcpu {
	uint16_t domain, id;
	uint64_t times[XP_STATE_UNKNOWN];
	bool has_run;

	/* The rest is follow.c's own. */
	enum xp_runstate state;
	uint64_t state_since;
	uint32_t cpu; /* where it last ran */
	bool in_exit;
	bool has_left_cpu; /* during that exit */
	uint64_t exit_time;
	struct xp_exit exit;
	bool in_call;
	bool has_returns; /* the trace has shown one of its hypercalls to end */
	uint64_t call_time;
	struct xp_pv_call call;
};

/* The part of a trace that counts: from so many cycles after its first event, and up to so many. */
struct xp_trace_window {
	uint64_t from, until;
};

/* Takes what is found within the window. Each function may be NULL, and returns false only if it has run out of room.
 */
struct xp_trace_visitor {
	bool (*exit)(void *context, const struct xp_traced_vcpu *vcpu, const struct xp_exit *exit);
	bool (*pv_hypercall)(void *context, const struct xp_traced_vcpu *vcpu, const struct xp_pv_call *call);
	bool (*stretch)(void *context, const struct xp_traced_vcpu *vcpu, const struct xp_stretch *stretch);
	void *context;
};

/* What is known of the trace as a whole. */
struct xp_trace_totals {
	XP_VECTOR(struct xp_traced_vcpu) vcpus; /* the caller frees them */
	uint64_t start, duration;		/* of what the window has; the first is from the first event */
	uint64_t unmatched;			/* exits that could not be timed */
	uint64_t gaps, lost_records;
	bool has_exits;
	uint32_t highest_reason;
};

/* Read the stream to its end, and fill in the totals. False if memory has run out. */
bool xp_follow_trace(struct xp_event_stream *stream, struct xp_trace_window window,
		     const struct xp_trace_visitor *visitor, struct xp_trace_totals *totals);

#endif
