/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads a vCPU's registers from where KVM keeps them. */
#ifndef XP_SOURCE_KVM_BPF_VCPU_H
#define XP_SOURCE_KVM_BPF_VCPU_H

#include "source/kvm/bpf/kernel.h"
#include "source/kvm/bpf/memory.h"

enum { CR4_LA57 = 1 << 12, EFER_LMA = 1 << 10, VMCB_LONG_CODE = 1 << 9, REGISTER_BP = 5 };
/* Of the MSRs that KVM swaps on Intel, this is the second. */
enum { LSTAR_SLOT = 1 };

/* The recorder sets it before the probe is loaded. */
const volatile struct xp_kvm_host host;

/* The vCPU that this thread is running, or NULL. KVM has the scheduler tell it of each switch. */
static inline const struct kvm_vcpu *running_vcpu(void)
{
	const struct task_struct *task = (const void *)bpf_get_current_task();
	const char *notifier = (const void *)BPF_CORE_READ(task, preempt_notifiers.first);

	if (!notifier)
		return NULL;

	const struct kvm_vcpu *vcpu =
		(const void *)(notifier - bpf_core_field_offset(struct kvm_vcpu, preempt_notifier.link));

	return BPF_CORE_READ(vcpu, kvm, mm) == BPF_CORE_READ(task, mm) ? vcpu : NULL;
}

/* At each exit the CPU saves the guest's registers in the VMCB, and KVM adds the rest. */
static inline void read_vmcb(const struct kvm_vcpu *vcpu, struct xp_kvm_state *state, struct place *place)
{
	const struct vmcb *vmcb = BPF_CORE_READ((const struct vcpu_svm *)vcpu, vmcb01.ptr);
	const uint64_t gs_base = BPF_CORE_READ(vmcb, save.gs.base);

	state->flags |= XP_KVM_HAS_REGISTERS;
	if (!(BPF_CORE_READ(vmcb, save.cs.attrib) & VMCB_LONG_CODE))
		state->flags |= XP_KVM_NOT_64BIT;
	state->syscall_entry = BPF_CORE_READ(vmcb, save.lstar);
	/* With shadow paging the VMCB has KVM's own table. */
	if (host.has_nested_paging)
		state->page_table = BPF_CORE_READ(vmcb, save.cr3) & ENTRY_ADDRESS;
	state->sp = BPF_CORE_READ(vmcb, save.rsp);
	state->fp = BPF_CORE_READ(vcpu, arch.regs[REGISTER_BP]);
	place->pc = BPF_CORE_READ(vmcb, save.rip);
	/* Entry code has the program's base until its swapgs. */
	place->per_cpu_base =
		is_kernel(place->pc) && is_kernel(gs_base) ? gs_base : BPF_CORE_READ(vmcb, save.kernel_gs_base);
}

static inline void read_vcpu(const struct kvm_vcpu *vcpu, struct xp_kvm_state *state, struct place *place)
{
	*place = (struct place){0};
	*state = (struct xp_kvm_state){
		.id = (uint32_t)BPF_CORE_READ(vcpu, vcpu_id),
		.page_table = BPF_CORE_READ(vcpu, arch.cr3) & ENTRY_ADDRESS,
	};
	if (BPF_CORE_READ(vcpu, stat.guest_mode) || BPF_CORE_READ(vcpu, arch.guest_state_protected)) {
		state->flags = XP_KVM_IS_HIDDEN;
		return;
	}
	if (BPF_CORE_READ(vcpu, arch.efer) & EFER_LMA)
		state->flags |= XP_KVM_LONG_MODE;
	if (BPF_CORE_READ(vcpu, arch.cr4) & CR4_LA57)
		state->flags |= XP_KVM_FIVE_LEVELS;
	if (host.is_amd)
		read_vmcb(vcpu, state, place);
	else
		state->syscall_entry = BPF_CORE_READ((const struct vcpu_vmx *)vcpu, guest_uret_msrs[LSTAR_SLOT].data);
}

#endif
