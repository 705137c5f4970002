/* SPDX-License-Identifier: GPL-2.0-or-later */
/* vCPU events as a recording stores them, for a source whose own trace is no use without the host: that of KVM. */
#ifndef XP_RECORDING_VCPU_TRACE_H
#define XP_RECORDING_VCPU_TRACE_H

#include "recording/vcpu_events.h"

/* The payload of one chunk, as it grows. One that is all zero is empty. */
struct xp_vcpu_trace {
	struct xp_buffer bytes;
	uint64_t time, pc; /* of the last event and the last exit */
};

/* Times are in nanoseconds, and the event has the host's number for its CPU. A gap, and "other", have no vCPU. */
void xp_vcpu_trace_put(struct xp_vcpu_trace *trace, struct xp_vcpu_id vcpu, const struct xp_vcpu_event *event);
void xp_vcpu_trace_clear(struct xp_vcpu_trace *trace);

/* Gather payloads for the decoder. A cursor that has failed stands for some that were lost. */
void xp_vcpu_trace_gather(struct xp_buffer *payloads, const struct xp_cursor *payload);
/* The payloads must outlive the stream. NULL if out of memory. */
struct xp_event_stream *xp_vcpu_trace_decode(const struct xp_buffer *payloads);

#endif
