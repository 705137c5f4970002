/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A recording as the bodies of requests: one pprof profile, or several if one would be beyond a store's limits. */
#ifndef XP_PUSH_BODIES_H
#define XP_PUSH_BODIES_H

#include "base/base.h"

/* One gzipped profile. */
struct xp_body {
	uint64_t from, until; /* in ns since 1970 */
	uint64_t size;
	const uint8_t *data;
};

/*
 * Append them to packed; none, if sampling never began. The work is done in a child, since it parses the host's
 * binaries, and may take much memory. host is the value of that label.
 */
bool xp_make_bodies(const char *path, const char *host, struct xp_buffer *packed, struct xp_error *error);
/* Take the next from those bytes. False after the last. */
bool xp_next_body(struct xp_cursor *packed, struct xp_body *body);

#endif
