/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xen's trace buffers, one for each CPU: claiming them, mapping them, and turning tracing on and off. */
#ifndef XP_SOURCE_XENTRACE_BUFFERS_H
#define XP_SOURCE_XENTRACE_BUFFERS_H

#include "capture/xenctrl.h"

#include <xen/trace.h>

/* One CPU's buffer. */
struct xp_trace_buffer {
	struct t_buf *shared; /* NULL if that CPU has none */
	uint32_t consumed;    /* our own copy of shared->cons */
	uint32_t mark;	      /* shared->prod, when it was last looked at */
	uint64_t last_time;   /* of its last record in this file, or 0 */
	bool has_filled;      /* at any time since tracing began */
};

/* The buffers of all CPUs, and our claim to them. */
struct xp_trace_buffers {
	struct xp_xenctrl xc;
	XP_VECTOR(struct xp_trace_buffer) cpus;
	size_t mapped_size; /* of each, with its struct t_buf */
	int lock;
	pid_t watchdog;	     /* a child that turns tracing off, however we end */
	int watchdog_socket; /* it does so when this closes */
};

/* Have Xen allocate them if it has not, and make sure that nothing else reads them. Close them even after a failure. */
bool xp_trace_buffers_open(struct xp_trace_buffers *buffers, struct xp_error *error);
/* Drop what they hold, and trace the events of the mask. */
bool xp_trace_buffers_enable(struct xp_trace_buffers *buffers, uint32_t event_mask, struct xp_error *error);
void xp_trace_buffers_disable(const struct xp_trace_buffers *buffers);
/* Leaves tracing off and the event mask as it was; so does the death of this process. */
void xp_trace_buffers_close(struct xp_trace_buffers *buffers);

#endif
