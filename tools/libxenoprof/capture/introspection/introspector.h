/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Introspection: reads passive guests' symbols from their memory, and gives their samples their tasks and programs. */
#ifndef XP_CAPTURE_INTROSPECTION_INTROSPECTOR_H
#define XP_CAPTURE_INTROSPECTION_INTROSPECTOR_H

#include "capture/introspection/access.h"
#include "capture/introspection/snapshots.h"
#include "capture/introspection/waiting.h"

struct xp_introspector;

/*
 * How a source has a list of reads made at each sample of a domain. Where set is NULL or fails, as with an older
 * extension, the guest's processes are found by snapshots.
 */
struct xp_read_setter {
	bool (*set)(void *context, uint16_t domain, const struct xp_read_list *list);
	void *context;
	bool is_polled; /* the vCPU runs on while the reads are made */
};

/*
 * unwinder may be NULL. What access leaves out is done as for a guest of Xen on this machine. A descriptor joins the
 * epoll set, and is readable when a guest's reader is to be served.
 */
struct xp_introspector *xp_introspector_open(struct xp_sink *sink, struct xp_unwinder *unwinder,
					     struct xp_read_setter setter, struct xp_guest_access access, int epoll,
					     struct xp_error *error);
/* Have the domain read, once its kernel runs. Later calls only renew its page table. */
void xp_introspector_watch(struct xp_introspector *introspector, const struct xenoprof_domain *domain);
/* End its reader: for good, when it has gone; or so that a later watch begins afresh. */
void xp_introspector_stop(struct xp_introspector *introspector, uint16_t domain);
void xp_introspector_forget(struct xp_introspector *introspector, uint16_t domain);
/* Emit a guest's sample: once its reader has seen to it, or else now. The findings may be NULL. */
void xp_introspector_take(struct xp_introspector *introspector, const struct xp_sample *sample, struct xp_site *site,
			  const struct xp_sample_clues *clues);

/* The rest take NULL. The recording's clock is CLOCK_MONOTONIC_RAW + clock_offset. */

/* Whether the next watch of that domain needs its page table. */
bool xp_introspector_wants_root(const struct xp_introspector *introspector, uint16_t domain);
/* The list that was last set for it, or NULL. */
const struct xp_read_list *xp_introspector_reads(const struct xp_introspector *introspector, uint16_t domain);
/* Begin the rounds that are due, and serve their readers for about this long. */
void xp_introspector_serve(struct xp_introspector *introspector, uint64_t clock_offset, unsigned int ms);
/* Before sampling starts: give the guests' readers a moment, and say so if that is not enough. */
void xp_introspector_start(struct xp_introspector *introspector, uint64_t clock_offset);
/* A file ends: emit the samples that wait, and have each guest looked at. It is behind until that has been done. */
void xp_introspector_cut(struct xp_introspector *introspector);
bool xp_introspector_is_behind(const struct xp_introspector *introspector);
/* After sampling, these two wait: until each guest has been looked at; and until all samples have been emitted. */
void xp_introspector_sync(struct xp_introspector *introspector, uint64_t clock_offset);
void xp_introspector_flush(struct xp_introspector *introspector);
/* Emit the guests' last snapshots again, for a new file. */
void xp_introspector_describe(struct xp_introspector *introspector);
void xp_introspector_close(struct xp_introspector *introspector);

#endif
