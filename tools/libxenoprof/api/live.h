/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What "xenoprof top" shows: the last seconds of a recording that goes on, or all of one that is finished. */
#ifndef XP_LIVE_H
#define XP_LIVE_H

#include "base/base.h"

struct xp_view {
	const char *keys;
	uint32_t domain; /* XP_NONE for all */
};

/* Safe text: a line of totals; then the titles, and a line for each row. */
struct xp_screen {
	struct xp_buffer summary;
	char *table;
	XP_VECTOR(uint32_t) domains; /* of each row */
};

struct xp_live;

/* With an input, nothing is recorded. */
struct xp_live *xp_top_open(const struct xp_record_options *options, const char *input, uint64_t window_ns,
			    struct xp_error *error);
/* Record until fd is readable or the time is up. */
bool xp_top_wait(struct xp_live *live, int fd, uint64_t until, struct xp_error *error);
bool xp_live_show(struct xp_live *live, struct xp_view view, struct xp_screen *screen, struct xp_error *error);
void xp_screen_free(struct xp_screen *screen);
void xp_top_close(struct xp_live *live);

#endif
