/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way to record: open a session here, and drive it with the calls of capture/session.h. */
#ifndef XP_SOURCE_SESSION_H
#define XP_SOURCE_SESSION_H

#include "capture/session.h"

/*
 * Choose the sources that this host allows, claim them, and write all that is known so far. Sampling is still off.
 * The config need not outlive the call. The notifier is copied, and each notice that it takes has its text.
 */
struct xp_session *xp_session_open(const struct xp_session_config *config, const struct xp_notifier *notifier,
				   struct xp_error *error);

#endif
