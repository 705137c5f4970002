/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Looks into passive guests again and again, and records what is found. */
#ifndef XP_INTROSPECTOR_H
#define XP_INTROSPECTOR_H

#include "capture/sink.h"
#include "unwind/unwind.h"

/* introspector.c. From serve on, NULL is harmless. The recording's clock is CLOCK_MONOTONIC_RAW + offset. */
struct xp_introspector;

/* unwinder may be NULL. The children's descriptors join the epoll set. */
struct xp_introspector *xp_introspector_open(struct xp_sink *output, struct xp_unwinder *unwinder, int epoll,
					     struct xp_error *error);
void xp_introspector_watch(struct xp_introspector *introspector, const struct xenoprof_domain *domain);
void xp_introspector_forget(struct xp_introspector *introspector, uint16_t domain);
/* Begin the looks that are due, and serve them for about this long. */
void xp_introspector_serve(struct xp_introspector *introspector, uint64_t offset, unsigned int ms);
/* Return once each guest has had a look that began after this call. */
void xp_introspector_sync(struct xp_introspector *introspector, uint64_t offset);
/* Emit all that is there again, for a new file. */
void xp_introspector_describe(struct xp_introspector *introspector);
void xp_introspector_close(struct xp_introspector *introspector);

/* looks.c: from each look's whole list to facts about what has changed. */
struct xp_looks {
	uint16_t domain;
	struct xp_interner items; /* of the last look; the values are their ids */
	uint64_t next_id, began, ended;
	uint64_t mean_ns; /* of how long a look takes */
};

/* False if the items make no sense. */
bool xp_looks_add(struct xp_looks *looks, struct xp_sink *output, struct xp_cursor items, uint64_t began,
		  uint64_t ended);
void xp_looks_describe(const struct xp_looks *looks, struct xp_sink *output);
/* How long to rest after a look that took so long, for looking to fill no more than a tenth of the time. */
uint64_t xp_looks_rest(struct xp_looks *looks, uint64_t took_ns);

#endif
