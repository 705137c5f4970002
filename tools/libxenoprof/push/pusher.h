/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's side of pushing. The work is a child's, so no store can hold up sampling. */
#ifndef XP_PUSH_PUSHER_H
#define XP_PUSH_PUSHER_H

#include "base/base.h"

struct xp_pusher;

/* *pusher stays NULL if the options ask for no pushing. The calls below take that too. */
bool xp_pusher_open(struct xp_pusher **pusher, const struct xp_record_options *options,
		    const struct xp_notifier *notifier, struct xp_error *error);
/* Let the files up to this number be sent, or for XP_FOREVER none; and pass on the child's notices. It never waits. */
void xp_pusher_update(struct xp_pusher *pusher, uint64_t finished);
/* The files up to this number get a few seconds to be sent. */
void xp_pusher_close(struct xp_pusher *pusher, uint64_t finished);

#endif
