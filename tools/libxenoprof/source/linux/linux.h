/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source "linux": this kernel and its programs, through perf_event, as domain 0. */
#ifndef XP_SOURCE_LINUX_LINUX_H
#define XP_SOURCE_LINUX_LINUX_H

#include "capture/source.h"

extern const struct xp_source_ops xp_linux_source;

#endif
