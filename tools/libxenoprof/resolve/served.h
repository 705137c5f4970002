/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whose work a sample was: that of the domain in which it fell, or of the guest that a back end was serving. */
#ifndef XP_RESOLVE_SERVED_H
#define XP_RESOLVE_SERVED_H

#include "host/host.h"

/* The domain that some work was for. */
struct xp_served {
	uint16_t domain;
	enum xp_backend kind; /* if that is another than the one that did it */
};

/* Whether the recording can have samples of back ends in the recorder's domain. */
bool xp_may_have_backends(const struct xp_host *host);
/* It narrows the span to times that have the same answer. */
struct xp_served xp_resolve_served(const struct xp_host *host, const struct xp_site *site, uint64_t time,
				   struct xp_span *span);

#endif
