/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source "poll", for an unpatched Xen: the poller samples guests, and perf_event samples dom0. */
#ifndef XP_SOURCE_POLL_POLL_H
#define XP_SOURCE_POLL_POLL_H

#include "capture/source.h"

extern const struct xp_source_ops xp_poll_source;

#endif
