/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's physical memory, read from the process that has it. Reading does not pause the guest. */
#ifndef XP_SOURCE_KVM_MEMORY_H
#define XP_SOURCE_KVM_MEMORY_H

#include "arch/arch.h"
#include "source/kvm/bpf/shared.h"

#define XP_MEMORY_ADVICE "That needs CAP_SYS_PTRACE, and kernel.yama.ptrace_scope below 3."

/* Some slots. */
struct xp_kvm_slots {
	struct xp_kvm_slot *items;
	size_t count, capacity;
};

/* Set the pid, and leave the rest zero. */
struct xp_kvm_memory {
	uint32_t pid;
	struct xp_kvm_slots listed; /* as KVM has them */
	struct xp_kvm_slots ram;    /* those that are no device's, with the largest first */
	int refusal;		    /* the errno if none could be read, or 0 */
};

/* From the probe's list of its process. */
void xp_kvm_memory_update(struct xp_kvm_memory *memory, const struct xp_buffer *items);
void xp_kvm_read_frames(const struct xp_kvm_memory *memory, const uint64_t *frames, size_t count, uint8_t *pages,
			bool *readable);
/*
 * The physical address of a page table that maps a Linux's kernel for as long as that runs, or 0.
 * That is the one with which it starts its other CPUs, and so lies where those can reach it in real mode.
 */
uint64_t xp_find_kernel_table(const struct xp_kvm_memory *memory, const struct xp_arch *arch, uint64_t syscall_entry);
void xp_kvm_memory_free(struct xp_kvm_memory *memory);

#endif
