/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Introspection: reads passive guests' symbols and processes from their memory, again and again, and records them. */
#ifndef XP_CAPTURE_INTROSPECTION_INTROSPECTOR_H
#define XP_CAPTURE_INTROSPECTION_INTROSPECTOR_H

#include "capture/introspection/snapshots.h"
#include "unwind/unwind.h"

struct xp_introspector;

/* unwinder may be NULL. A descriptor joins the epoll set, and is readable when a guest's reader is to be served. */
struct xp_introspector *xp_introspector_open(struct xp_sink *sink, struct xp_unwinder *unwinder, int epoll,
					     struct xp_error *error);
/* Have the domain read in its turn, once its kernel runs. Later calls only renew its page table. */
void xp_introspector_watch(struct xp_introspector *introspector, const struct xenoprof_domain *domain);
/* End its reader, for good; or so that a later watch begins afresh. */
void xp_introspector_stop(struct xp_introspector *introspector, uint16_t domain);
void xp_introspector_forget(struct xp_introspector *introspector, uint16_t domain);

/* The rest take NULL. The recording's clock is CLOCK_MONOTONIC_RAW + clock_offset. */

/* Begin the snapshots that are due, and serve their readers for about this long. */
void xp_introspector_serve(struct xp_introspector *introspector, uint64_t clock_offset, unsigned int ms);
/* Before sampling starts: give the guests' first snapshots a moment, and say so if they take longer. */
void xp_introspector_start(struct xp_introspector *introspector, uint64_t clock_offset);
/* Have each guest begin a snapshot as soon as it can. It is behind until those have ended. */
void xp_introspector_ask(struct xp_introspector *introspector);
bool xp_introspector_is_behind(const struct xp_introspector *introspector);
/* Ask, and wait. */
void xp_introspector_sync(struct xp_introspector *introspector, uint64_t clock_offset);
/* Emit the guests' processes again, for a new file. */
void xp_introspector_describe(struct xp_introspector *introspector);
void xp_introspector_close(struct xp_introspector *introspector);

#endif
