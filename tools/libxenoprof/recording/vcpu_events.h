/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What vCPUs did, as events that belong to no hypervisor: exits, entries and changes of run state.
 *
 * A decoder turns one hypervisor's trace into a stream of these, and the analyses read only the stream. To add a
 * decoder, embed a struct xp_event_stream in its state, fill in the two functions, and choose it in trace_file.c.
 */
#ifndef XP_RECORDING_VCPU_EVENTS_H
#define XP_RECORDING_VCPU_EVENTS_H

#include "base/base.h"

/* The domain of a vCPU that the trace does not name. Each CPU has one such vCPU, whose id is the CPU's index. */
#define XP_UNKNOWN_DOMAIN UINT16_MAX

/* What the scheduler has a vCPU doing. */
enum xp_runstate {
	XP_RUNNING,
	XP_RUNNABLE, /* it waits for a CPU */
	XP_BLOCKED,  /* it waits for an interrupt or an event */
	XP_OFFLINE,  /* it is paused, capped or not yet up */
	XP_STATE_UNKNOWN,
};

/* What an exit can turn out to be about. */
enum xp_detail { XP_DETAIL_MSR, XP_DETAIL_PORT, XP_DETAIL_MMIO, XP_DETAIL_HYPERCALL, XP_NR_DETAILS };

/* The kinds of event. */
enum xp_vcpu_event_kind {
	XP_VCPU_EXIT,	   /* the vCPU left the guest for the hypervisor */
	XP_VCPU_ENTRY,	   /* it went back into the guest */
	XP_VCPU_DETAIL,	   /* the exit that is being handled is about an MSR, a port, an address or a hypercall */
	XP_VCPU_HYPERCALL, /* a paravirtual guest made a hypercall, which needs no exit */
	XP_VCPU_RETURN,	   /* that call has ended; only some traces say so */
	XP_VCPU_RUNSTATE,  /* its run state changed; or, from running to running, it is still on this CPU */
	XP_VCPU_GAP,	   /* events of this CPU are missing */
	XP_VCPU_OTHER,	   /* it says only that the trace has reached this time */
};

/* One event. Its kind chooses the member of the union. */
struct xp_vcpu_event {
	/* In cycles, or 0 before the CPU's first time stamp. A gap comes where it begins, with the time of its end. */
	uint64_t time;
	/* CPUs are numbered from 0 in the order in which they appear. For a waking, it is the waker's. */
	uint32_t cpu;
	/* For xp_event_stream_vcpu(). A gap has the one that ran before it, or XP_NONE; XP_VCPU_OTHER has none. */
	uint32_t vcpu;
	enum xp_vcpu_event_kind kind;
	union {
		struct {
			uint64_t pc;
			uint32_t reason; /* the CPU's own code, less any flags */
		} exit;
		struct {
			uint64_t value; /* the number of the MSR, port or hypercall, or the guest's physical address */
			enum xp_detail kind;
			bool is_write;
		} detail;
		struct {
			uint32_t number;
			bool in_multicall;
		} hypercall;
		struct {
			enum xp_runstate from, to;
			uint32_t displaced; /* a vCPU that was never seen to leave the CPU that this one takes, or
					       XP_NONE */
		} runstate;
		struct {
			uint64_t nr_lost;   /* records, or 0 if that is not known */
			uint32_t next_vcpu; /* the one that runs after it, or XP_NONE */
			bool is_repeated;   /* it tells more of a gap that has been counted */
		} gap;
	};
};

/* A vCPU's name. */
struct xp_vcpu_id {
	uint16_t domain, vcpu;
};

/* The events of all CPUs, in the order of their times. */
struct xp_event_stream {
	/* Fill in the next event. False at the end, and if memory has run out. */
	bool (*next)(struct xp_event_stream *stream, struct xp_vcpu_event *event);
	void (*close)(struct xp_event_stream *stream);

	/* Numbers each struct xp_vcpu_id as the events first mention it. */
	struct xp_interner vcpus;

	uint64_t hz;			 /* of its clock, if the trace itself says; or 0 */
	XP_VECTOR(uint32_t) cpu_numbers; /* for each CPU, the one that the host has for it */

	/* These are complete once next() has returned false. */
	XP_VECTOR(uint64_t) cpu_end_times; /* for each CPU, the time of its last event */
	uint64_t skipped_bytes;		   /* were cut off or corrupt */
	bool is_surely_amd;		   /* the trace itself says that its exit reasons are AMD's */
};

static inline struct xp_vcpu_id xp_event_stream_vcpu(const struct xp_event_stream *stream, uint32_t index)
{
	return *(const struct xp_vcpu_id *)xp_interned_key(&stream->vcpus, index);
}

/* For a decoder's close(). */
static inline void xp_event_stream_free(struct xp_event_stream *stream)
{
	xp_interner_free(&stream->vcpus);
	free(stream->cpu_numbers.items);
	free(stream->cpu_end_times.items);
}

#endif
