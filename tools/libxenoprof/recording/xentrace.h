/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xen's trace records, as xentrace saves them: windows of one CPU's records, each behind a CPU_CHANGE. */
#ifndef XP_TRACE_H
#define XP_TRACE_H

#include "base/base.h"

enum xp_trace_event {
	XP_TRC_LOST = 0x1f001,
	XP_TRC_CPU_CHANGE = 0x1f003,
	XP_TRC_RUNSTATE = 0x21001, /* with the old state in bits 8-11, and the new in 4-7 */
	XP_TRC_STILL_RUNNING = 0x21002,
	XP_TRC_ENTRY = 0x81001,
	XP_TRC_EXIT = 0x81002, /* since Xen 4.19, only on VMX */
	XP_TRC_SVM_EXIT = 0x81003,
	XP_TRC_MSR_READ = 0x8200c,
	XP_TRC_MSR_WRITE = 0x8200d,
	XP_TRC_HVM_HYPERCALL = 0x82012,
	XP_TRC_PORT_READ = 0x82016,
	XP_TRC_MMIO_READ = 0x82017,
	XP_TRC_PORT_WRITE = 0x82216,
	XP_TRC_MMIO_WRITE = 0x82217,
	XP_TRC_PV_HYPERCALL = 0x20100d,
	XP_TRC_PV_SUBCALL = 0x20200e,
	XP_TRC_WIDE = 0x100, /* its address has two words */
	XP_TRC_NESTED = 0x400,
};

enum xp_runstate { XP_RUNNING, XP_RUNNABLE, XP_BLOCKED, XP_OFFLINE, XP_STATE_UNKNOWN };

#define XP_TRACE_HAS_TIME (UINT32_C(1) << 31)
#define XP_TRACE_MAX_SIZE 40

static inline uint32_t xp_trace_class(uint32_t header)
{
	return header >> 16 & 0xfff;
}

/* An event has one class, and a subclass. */
static inline bool xp_trace_is_plausible(uint32_t header)
{
	const uint32_t class = xp_trace_class(header);

	return class && !(class & (class - 1)) && (header & 0xf000);
}

static inline unsigned int xp_trace_words(uint32_t header)
{
	return header >> 28 & 7;
}

static inline size_t xp_trace_size(uint32_t header)
{
	return 4 + (header & XP_TRACE_HAS_TIME ? 8 : 0) + 4 * (size_t)xp_trace_words(header);
}

static inline enum xp_runstate xp_old_state(uint32_t header)
{
	return MIN(header >> 8 & 0xf, XP_OFFLINE);
}

static inline enum xp_runstate xp_new_state(uint32_t header)
{
	return MIN(header >> 4 & 0xf, XP_OFFLINE);
}

/* The event, less its flags and states. */
static inline enum xp_trace_event xp_trace_kind(uint32_t header)
{
	const uint32_t event = header & 0xfffffff;

	if ((event & ~0xff0U) == XP_TRC_RUNSTATE)
		return XP_TRC_RUNSTATE;
	return event >> 16 == XP_TRC_ENTRY >> 16 ? event & ~(uint32_t)(XP_TRC_WIDE | XP_TRC_NESTED) : event;
}

/* Xen's mask lets whole classes through, most of which no report reads. */
static inline bool xp_trace_is_useful(enum xp_trace_event kind)
{
	switch (kind) {
	case XP_TRC_LOST:
	case XP_TRC_RUNSTATE:
	case XP_TRC_STILL_RUNNING:
	case XP_TRC_ENTRY:
	case XP_TRC_EXIT:
	case XP_TRC_SVM_EXIT:
	case XP_TRC_MSR_READ:
	case XP_TRC_MSR_WRITE:
	case XP_TRC_HVM_HYPERCALL:
	case XP_TRC_PORT_READ:
	case XP_TRC_MMIO_READ:
	case XP_TRC_PORT_WRITE:
	case XP_TRC_MMIO_WRITE:
	case XP_TRC_PV_HYPERCALL:
	case XP_TRC_PV_SUBCALL:
		return true;
	default:
		return false;
	}
}

#endif
