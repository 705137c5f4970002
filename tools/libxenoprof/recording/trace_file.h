/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opens the trace in a file, whatever kind of file that is, as a stream of vCPU events. */
#ifndef XP_RECORDING_TRACE_FILE_H
#define XP_RECORDING_TRACE_FILE_H

#include "recording/reader.h"
#include "recording/vcpu_events.h"

/* An open trace. All but the events is private. One that is all zero is closed. */
struct xp_trace_file {
	struct xp_event_stream *events;

	struct xp_reader *reader;     /* of a recording */
	struct xp_buffer unpacked;    /* and its trace, if that is Xen's */
	struct xp_buffer vcpu_events; /* or KVM's */
	void *mapping;		      /* or else a file of xentrace's */
	size_t mapping_size;
};

/*
 * Open a recording or a file of xentrace's. The visitor takes a recording's facts, and its symbols if it wants
 * them; its functions for traces are not used. Close the file even if this fails.
 */
bool xp_trace_file_open(struct xp_trace_file *file, const struct xp_recording *recording,
			const struct xp_reader_visitor *visitor, const struct xp_notifier *notifier,
			struct xp_error *error);
/* A file of xentrace's begins at 0, and has no wall clock. */
const struct xp_reader_summary *xp_trace_file_summary(const struct xp_trace_file *file);
void xp_trace_file_close(struct xp_trace_file *file);

#endif
