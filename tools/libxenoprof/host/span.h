/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Spans: how far an answer of the host's stays true, so that its caller can cache it. */
#ifndef XP_HOST_SPAN_H
#define XP_HOST_SPAN_H

#include "base/base.h"

/* A range of times, or of addresses, with both its ends. A lookup only ever narrows the one that it is given. */
struct xp_span {
	uint64_t from, last;
};

#define XP_ALWAYS ((struct xp_span){.from = 0, .last = XP_FOREVER})
#define XP_NEVER ((struct xp_span){.from = 1, .last = 0})

static inline bool xp_span_has(struct xp_span span, uint64_t point)
{
	return point >= span.from && point <= span.last;
}

static inline void xp_span_narrow(struct xp_span *span, struct xp_span other)
{
	span->from = MAX(span->from, other.from);
	span->last = MIN(span->last, other.last);
}

/* The answer may change at boundary: narrow the span to the side of it that point is on. */
static inline void xp_span_split(struct xp_span *span, uint64_t point, uint64_t boundary)
{
	if (boundary <= point)
		span->from = MAX(span->from, boundary);
	else
		span->last = MIN(span->last, boundary - 1);
}

#endif
