/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tracepoints of KVM and of the scheduler that show what vCPUs do, and where this kernel has their fields. */
#ifndef XP_SOURCE_KVM_TRACEPOINTS_H
#define XP_SOURCE_KVM_TRACEPOINTS_H

#include "base/base.h"

#define XP_TRACEFS "/sys/kernel/tracing"
#define XP_MAX_FIELDS 3

/* Each with its fields. Run states need only the first two. */
enum xp_tracepoint {
	XP_ON_SWITCH,	 /* the thread that leaves, its state, and the one that comes */
	XP_ON_WAKEUP,	 /* the thread */
	XP_ON_ENTRY,	 /* the vCPU's id */
	XP_ON_EXIT,	 /* the reason, the guest's PC, and whether it is Intel's or AMD's */
	XP_ON_PORT,	 /* the port, and whether it is written */
	XP_ON_MMIO,	 /* the address, and the kind of access */
	XP_ON_FAST_MMIO, /* the address, which is written */
	XP_ON_MSR,	 /* the MSR, and whether it is written */
	XP_ON_HYPERCALL, /* its number */
	XP_NR_TRACEPOINTS,
	XP_ON_GAP =
		XP_NR_TRACEPOINTS, /* none of the kernel's: when it ended, the records lost, and 1 if told already */
};

/* One of them in this kernel. */
struct xp_tracepoint_layout {
	uint16_t id;
	struct {
		uint32_t offset, size;
	} fields[XP_MAX_FIELDS];
};

/* Those that are traced, which are the first so many. */
struct xp_tracepoints {
	struct xp_tracepoint_layout layouts[XP_NR_TRACEPOINTS];
	unsigned int count;
};

/* A tracepoint that has fired. */
struct xp_kernel_event {
	uint64_t time;
	uint64_t fields[XP_MAX_FIELDS];
	uint32_t pid, tid;
	uint32_t order; /* among those with the same time */
	uint16_t cpu;
	uint8_t tracepoint;
};

/* From the descriptions under that root of tracefs. */
bool xp_tracepoints_read(struct xp_tracepoints *tracepoints, const char *root, bool with_exits, struct xp_error *error);
/* Fill in the tracepoint and the fields from a raw record. False if it is none of ours. */
bool xp_tracepoints_decode(const struct xp_tracepoints *tracepoints, const uint8_t *raw, size_t size,
			   struct xp_kernel_event *event);

#endif
