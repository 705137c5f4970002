/* SPDX-License-Identifier: GPL-2.0-or-later */
/* VM exits, hypercalls and run states, from a trace. Times are in cycles. */
#ifndef XP_EXITS_H
#define XP_EXITS_H

#include "arch/arch.h"
#include "recording/xentrace_merge.h"

#define XP_UNKNOWN_DOMAIN UINT16_MAX

enum xp_detail { XP_DETAIL_MSR, XP_DETAIL_PORT, XP_DETAIL_MMIO, XP_DETAIL_HYPERCALL, XP_NR_DETAILS };

struct xp_exit {
	uint32_t reason;
	unsigned int has_detail, is_write; /* a bit for each enum xp_detail */
	uint64_t details[XP_NR_DETAILS];
	uint64_t handling, pc, descheduled;
};

struct xp_traced_vcpu {
	uint16_t domain, id;
	uint64_t times[XP_OFFLINE];
	bool has_run;

	/* follow.c's own. */
	enum xp_runstate state;
	uint32_t cpu;
	uint64_t since, exited_at;
	bool in_exit, has_left_cpu;
	struct xp_exit exit;
};

/* Each returns false if it is out of memory. */
struct xp_exit_visitor {
	bool (*exit)(void *context, const struct xp_traced_vcpu *vcpu, const struct xp_exit *exit);
	bool (*pv_hypercall)(void *context, const struct xp_traced_vcpu *vcpu, uint32_t number, bool in_multicall);
	void *context;
};

struct xp_trace_totals {
	XP_VECTOR(struct xp_traced_vcpu) vcpus;
	uint64_t unmatched, lost_records, gaps;
	uint64_t first_time, last_time;
	bool has_exits, has_svm_records, has_amd_codes;
};

/* follow.c: pairs each exit with its entry. False if out of memory. */
bool xp_follow_trace(struct xp_merge *merge, const struct xp_exit_visitor *visitor, struct xp_trace_totals *totals);

/* names.c. One that is not known keeps its number. */
const char *xp_hypercall_name(uint32_t number, char text[XP_EXIT_NAME_SIZE]);

#endif
