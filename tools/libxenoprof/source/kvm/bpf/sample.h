/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes the record of one sample, from a vCPU's state and its guest's memory. */
#ifndef XP_SOURCE_KVM_BPF_SAMPLE_H
#define XP_SOURCE_KVM_BPF_SAMPLE_H

#include "source/kvm/bpf/findings.h"
#include "source/kvm/bpf/stacks.h"

/* The work has the vCPU's state and place. orders may be NULL. */
static inline void fill_record(struct work *work, const struct xp_kvm_orders *orders)
{
	struct xp_kvm_record *record = &work->record;
	const bool has_registers = record->state.flags & XP_KVM_HAS_REGISTERS;

	work->size = 0;
	work->program_stack_size = 0;
	work->program_pc = 0;
	record->has_stacks = false;
	record->windows_size = 0;
	record->findings_size = 0;
	/* One from an earlier exit may be another process's, or have been freed. */
	if (!has_registers)
		record->state.page_table = 0;
	if (!orders || !(record->state.flags & XP_KVM_LONG_MODE))
		return;
	__builtin_memset(work->entries, 0, sizeof(work->entries));
	if (orders->wants_stacks && has_registers)
		add_stacks(work, orders);
	if (orders->nr_reads)
		add_findings(work, orders);
}

#endif
