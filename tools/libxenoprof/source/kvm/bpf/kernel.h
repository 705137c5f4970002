/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The members of the host kernel's structures that the probe reads. libbpf finds each by its name in BTF. */
#ifndef XP_SOURCE_KVM_BPF_KERNEL_H
#define XP_SOURCE_KVM_BPF_KERNEL_H

#include <stdbool.h>
#include <stdint.h>

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct preempt_notifier {
	struct hlist_node link;
};

struct task_struct {

	struct mm_struct *mm;
	struct hlist_head preempt_notifiers;
};

struct upid {
	int nr;
};

struct pid {
	struct upid numbers[1];
};

struct super_block {
	unsigned long s_magic;
};

struct qstr {
	const unsigned char *name;
};

struct dentry {
	struct qstr d_name;
	struct super_block *d_sb;
};

struct path {
	struct dentry *dentry;
};

struct file {
	struct path f_path;
	void *private_data;
};

struct bpf_iter_meta {
	struct seq_file *seq;
};

struct bpf_iter__task_file {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
	struct file *file;
};

struct kvm_memory_slot {
	struct hlist_node id_node[2];
	uint64_t base_gfn;
	unsigned long npages;
	unsigned long userspace_addr;
};

struct kvm_memslots {
	struct hlist_head id_hash[1];
	int node_idx;
};

struct kvm {
	struct mm_struct *mm;
	struct kvm_memslots *memslots[1];
};

struct kvm_vcpu_arch {
	unsigned long regs[17];
	unsigned long cr3, cr4;
	uint64_t efer;
	uint8_t handling_intr_from_guest;
	bool guest_state_protected;
};

struct kvm_vcpu_stat {
	uint64_t guest_mode;
};

struct kvm_vcpu {
	struct kvm *kvm;
	struct preempt_notifier preempt_notifier;
	int vcpu_id, vcpu_idx;
	struct pid *pid;
	struct kvm_vcpu_arch arch;
	struct kvm_vcpu_stat stat;
};

struct vmcb_seg {
	uint16_t attrib;
	uint64_t base;
};

struct vmcb_save_area {
	struct vmcb_seg cs, gs;
	uint64_t cr3, rip, rsp, lstar, kernel_gs_base;
};

struct vmcb {
	struct vmcb_save_area save;
};

struct kvm_vmcb_info {
	struct vmcb *ptr;
};

/* This and the next begin with their struct kvm_vcpu. */
struct vcpu_svm {
	struct kvm_vmcb_info vmcb01;
};

struct vmx_uret_msr {
	uint64_t data;
};

struct vcpu_vmx {
	struct vmx_uret_msr guest_uret_msrs[2];
};

#pragma clang attribute pop

#endif
