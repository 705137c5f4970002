/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The daemon's recording session, as its settings describe it. */
#ifndef XP_OPROFILE_DAEMON_RECORDER_H
#define XP_OPROFILE_DAEMON_RECORDER_H

#include "oprofile/daemon/settings.h"
#include "source/session.h"

/* It records into the next file of the session directory's current profile. */
struct xp_session *xp_daemon_open_session(const struct xp_settings *settings, const struct xp_notifier *notifier,
					  struct xp_error *error);
/* Take in the domains of these settings too. */
bool xp_daemon_add_domains(struct xp_session *session, const struct xp_settings *settings, struct xp_error *error);

#endif
