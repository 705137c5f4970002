/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The decoder of Xen's traces. */
#ifndef XP_RECORDING_XENTRACE_DECODER_H
#define XP_RECORDING_XENTRACE_DECODER_H

#include "recording/vcpu_events.h"

/* The events of a trace as xentrace saves it. The bytes must outlive the stream. NULL if memory has run out. */
struct xp_event_stream *xp_xentrace_decode(const uint8_t *bytes, size_t size);

#endif
