/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starting oprofiled. */
#ifndef XP_OPROFILE_DAEMON_SPAWN_H
#define XP_OPROFILE_DAEMON_SPAWN_H

#include "oprofile/daemon/settings.h"

/*
 * Run oprofiled with these settings, and return whether the daemon is ready.
 * oprofiled prints its own errors. If it cannot be run at all, a notice says why.
 */
bool xp_daemon_spawn(const struct xp_settings *settings, const struct xp_notifier *notifier);

#endif
