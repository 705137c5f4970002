/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies Xen's trace buffers into the recording. */
#ifndef XP_TRACER_H
#define XP_TRACER_H

#include "capture/sink.h"

struct xp_tracer;

struct xp_tracer *xp_tracer_open(struct xp_sink *output, struct xp_error *error);
bool xp_tracer_start(struct xp_tracer *tracer, struct xp_error *error);
void xp_tracer_collect(struct xp_tracer *tracer);
void xp_tracer_stop(struct xp_tracer *tracer);
/* Leaves tracing off and the event mask as it was; so does the death of this process. */
void xp_tracer_close(struct xp_tracer *tracer);

#endif
