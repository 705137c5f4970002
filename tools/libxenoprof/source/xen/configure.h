/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The configuration of a session in Xen: its events, their periods, and the depth of its stacks. */
#ifndef XP_SOURCE_XEN_CONFIGURE_H
#define XP_SOURCE_XEN_CONFIGURE_H

#include "capture/config.h"
#include "capture/cpu.h"
#include "capture/sink.h"

/* Choose between the counters and the timer, find the periods, and give it all to Xen. */
bool xp_configure(int device, const struct xenoprof_info *info, const struct xp_capture_config *config,
		  unsigned int depth, struct xp_sink *sink, struct xp_error *error);

#endif
