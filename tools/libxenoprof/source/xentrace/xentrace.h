/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The source "xentrace": VM exits, hypercalls and run states, from Xen's trace buffers. It takes no samples. */
#ifndef XP_SOURCE_XENTRACE_XENTRACE_H
#define XP_SOURCE_XENTRACE_XENTRACE_H

#include "capture/source.h"

extern const struct xp_source_ops xp_xentrace_source;

#endif
