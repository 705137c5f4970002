/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Traces KVM's exits and the scheduler through perf_event, which changes nothing for any other tracer. */
#ifndef XP_SOURCE_KVM_TRACER_H
#define XP_SOURCE_KVM_TRACER_H

#include "source/kvm/machines.h"

struct xp_tracer;

/* The rings' descriptors join the epoll set, and all together take at most that many pages. */
struct xp_tracer *xp_tracer_open(struct xp_machines *machines, bool with_exits, int epoll, size_t pages,
				 struct xp_error *error);
/* Whether this user could trace. */
bool xp_try_tracing(struct xp_error *error);

/* The rest take NULL. */

bool xp_tracer_start(struct xp_tracer *tracer, struct xp_error *error);
/* For a CPU that has come online. */
void xp_tracer_add_cpu(struct xp_tracer *tracer, unsigned int cpu);
void xp_tracer_collect(struct xp_tracer *tracer);
/* The outgoing file ends now; and give it the events until then. */
void xp_tracer_mark(struct xp_tracer *tracer);
void xp_tracer_cut(struct xp_tracer *tracer);
void xp_tracer_stop(struct xp_tracer *tracer);
void xp_tracer_close(struct xp_tracer *tracer);

#endif
