/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Copies Xen's trace buffers into the recording. */
#ifndef XP_TRACER_H
#define XP_TRACER_H

#include "capture/source.h"

extern const struct xp_source_ops xp_xentrace_source;

#endif
