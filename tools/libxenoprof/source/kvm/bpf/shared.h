/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the probe, which runs in the host's kernel, and the recorder tell each other. */
#ifndef XP_SOURCE_KVM_BPF_SHARED_H
#define XP_SOURCE_KVM_BPF_SHARED_H

#include <stdint.h>

#include "xenoprof_abi.h"

enum { XP_KVM_MAX_MACHINES = 1024, XP_KVM_MAX_VCPUS = 8192, XP_KVM_MAX_SLOTS = 64 };

/* What the probe must know of the host. It is all of the probe's constant data. */
struct xp_kvm_host {
	uint32_t is_amd, has_nested_paging;
};

/* A range of a guest's physical memory, and where its process has that. */
struct xp_kvm_slot {
	uint64_t start, size;
	uint64_t host_address;
};

/* What the probe is to do at one machine's samples. The key is the id of its process. */
struct xp_kvm_orders {
	uint64_t kernel_table; /* a page table that always maps its kernel, or 0 */
	uint32_t wants_stacks;
	uint32_t nr_slots;
	uint32_t list_id, nr_reads;
	struct xp_kvm_slot slots[XP_KVM_MAX_SLOTS];
	struct xenoprof_read reads[XENOPROF_MAX_READS];
};

/* The key for a vCPU's pointer to its kernel's per-CPU data. */
struct xp_kvm_vcpu_key {
	uint32_t pid, id;
};

/* The flags of a vCPU's state. */
enum xp_kvm_state_flag {
	/* The page table, sp and fp are the guest's own at this moment. On Intel, only VMREAD could give those. */
	XP_KVM_HAS_REGISTERS = 1 << 0,
	XP_KVM_IS_HIDDEN = 1 << 1, /* it runs a guest of its own, or its registers are encrypted */
	XP_KVM_LONG_MODE = 1 << 2,
	XP_KVM_NOT_64BIT = 1 << 3, /* the code that it runs */
	XP_KVM_FIVE_LEVELS = 1 << 4,
};

/* A vCPU, as KVM has it. */
struct xp_kvm_state {
	uint64_t syscall_entry;
	uint64_t page_table; /* without the flag for the registers: the last that KVM has looked at */
	uint64_t sp, fp;
	uint32_t id;
	uint32_t flags;
};

/* A sample in a guest. The windows follow, and then any struct xenoprof_findings with its words and pages. */
struct xp_kvm_record {
	struct xp_kvm_state state;
	uint16_t event;
	uint16_t has_stacks;
	uint16_t windows_size, findings_size;
};

/* One item of the list of a process's vCPUs and memory. */
struct xp_kvm_item {
	enum { XP_KVM_ITEM_VCPU, XP_KVM_ITEM_SLOT } kind;
	uint32_t tid;	  /* that last ran the vCPU, or 0 */
	uint64_t machine; /* tells the machines of one process apart */
	union {
		struct xp_kvm_state state;
		struct xp_kvm_slot slot;
	};
};

#endif
