/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Turns the kernel's events, which are about threads, into those of vCPUs.
 * All else that runs on a CPU counts as the vCPU of domain 0 with that number, so that a guest can wait behind it.
 */
#ifndef XP_SOURCE_KVM_TRANSLATOR_H
#define XP_SOURCE_KVM_TRANSLATOR_H

#include "recording/vcpu_trace.h"
#include "source/kvm/machines.h"
#include "source/kvm/tracepoints.h"

/* Set the machines, and leave the rest zero. */
struct xp_translator {
	struct xp_machines *machines;
	struct xp_vcpu_trace out;
	uint64_t started_at;
	XP_VECTOR(struct xp_traced_thread) host; /* for each CPU */
};

/* Tracing begins, and nothing is known. False if out of memory. */
bool xp_translator_start(struct xp_translator *translator, size_t nr_cpus, uint64_t time);
/* The events must come in the order of their times. */
void xp_translate(struct xp_translator *translator, const struct xp_kernel_event *event);
/* Say that the trace of every CPU has reached that time. */
void xp_translator_mark_time(struct xp_translator *translator, uint64_t time);
/* For a new file: that, and the state that each vCPU is in. */
void xp_translator_begin_file(struct xp_translator *translator, uint64_t time);
void xp_translator_free(struct xp_translator *translator);

#endif
