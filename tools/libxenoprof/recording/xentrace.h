/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xen's trace records, as its public/trace.h defines them and xentrace saves them.
 *
 * A record is a header of 32 bits, perhaps a time stamp of 64, and up to seven words of 32. The header has the
 * event in its low 28 bits, then the count of words, and in its top bit whether there is a time stamp.
 *
 * A trace is a series of windows. Each is a CPU_CHANGE record, whose words are a CPU and a size in bytes, and then
 * that many bytes of that CPU's records.
 */
#ifndef XP_RECORDING_XENTRACE_H
#define XP_RECORDING_XENTRACE_H

#include "base/base.h"
#include "xenoprof_abi.h"

/* The events that we read, and two flags of those about exits. */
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
	XP_TRC_PV_RETURN = XENOPROF_TRC_RETURN, /* the extension's own */

	XP_TRC_WIDE = 0x100, /* its address takes two words */
	XP_TRC_NESTED = 0x400,
};

/* The fields of a header. */
#define XP_TRACE_HAS_TIME (UINT32_C(1) << 31)
#define XP_TRACE_WORDS_SHIFT 28
#define XP_TRACE_MAX_WORDS 7U
#define XP_TRACE_EVENT_MASK 0xfffffffU
#define XP_TRACE_CLASS_SHIFT 16
#define XP_TRACE_SUBCLASS_MASK 0xf000U
#define XP_TRACE_STATES_MASK 0xff0U

#define XP_TRACE_MAX_SIZE (sizeof(uint32_t) + sizeof(uint64_t) + XP_TRACE_MAX_WORDS * sizeof(uint32_t))

/* The header of the record that begins a window. */
#define XP_TRACE_WINDOW_HEADER (XP_TRC_CPU_CHANGE | 2U << XP_TRACE_WORDS_SHIFT)

static inline uint32_t xp_trace_class(uint32_t header)
{
	return (header & XP_TRACE_EVENT_MASK) >> XP_TRACE_CLASS_SHIFT;
}

/* Every event has exactly one class bit, and a subclass. Most damage does not. */
static inline bool xp_trace_is_plausible(uint32_t header)
{
	const uint32_t class = xp_trace_class(header);

	return class && !(class & (class - 1)) && (header & XP_TRACE_SUBCLASS_MASK);
}

static inline unsigned int xp_trace_words(uint32_t header)
{
	return header >> XP_TRACE_WORDS_SHIFT & XP_TRACE_MAX_WORDS;
}

/* Of the whole record, in bytes. */
static inline size_t xp_trace_size(uint32_t header)
{
	const size_t time_size = header & XP_TRACE_HAS_TIME ? sizeof(uint64_t) : 0;

	return sizeof(header) + time_size + xp_trace_words(header) * sizeof(uint32_t);
}

/* The event, less its flags and run states. */
static inline enum xp_trace_event xp_trace_kind(uint32_t header)
{
	const uint32_t event = header & XP_TRACE_EVENT_MASK;

	if (xp_trace_class(event) == xp_trace_class(XP_TRC_EXIT))
		return event & ~(uint32_t)(XP_TRC_WIDE | XP_TRC_NESTED);
	if ((event & ~XP_TRACE_STATES_MASK) == XP_TRC_RUNSTATE)
		return XP_TRC_RUNSTATE;
	return event;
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
	case XP_TRC_PV_RETURN:
		return true;
	default:
		return false;
	}
}

#endif
