// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads an x86 vCPU's registers from an unpatched Xen. */
#include "capture/xenctrl.h"

#include <xen/hvm/save.h>

#define CR3_ADDRESS_MASK UINT64_C(0x000ffffffffff000)

enum {
	RING_MASK = 3,
	USER_RING = 3,
	SEGMENT_DPL_SHIFT = 5,
	SEGMENT_LONG_CODE = 1 << 9,
	EFER_LONG_MODE_ACTIVE = 1 << 10,
	PV_USER_CR3 = 1, /* Xen keeps a PV guest's second page table in the place of CR1 */
	PV_KERNEL_CR3 = 3,
};

/* Until its swapgs, entry code has the program's. */
static uint64_t kernel_gs_base(uint64_t active, uint64_t shadow, bool in_kernel)
{
	return in_kernel && active > INT64_MAX ? active : shadow;
}

static bool read_hvm(const struct xp_xenctrl *xc, uint16_t domain, uint32_t vcpu, struct xp_vcpu_state *state)
{
	struct hvm_hw_cpu cpu = {0};

	if (xc->domain_hvm_getcontext_partial(xc->handle, domain, HVM_SAVE_CODE(CPU), (uint16_t)vcpu, &cpu,
					      sizeof(cpu)))
		return false;
	*state = (struct xp_vcpu_state){
		.pc = cpu.rip,
		.sp = cpu.rsp,
		.fp = cpu.rbp,
		.page_table = cpu.cr3 & CR3_ADDRESS_MASK,
		.user_page_table = cpu.cr3 & CR3_ADDRESS_MASK,
		.syscall_entry = cpu.msr_lstar,
		.thread_pointer = cpu.fs_base,
		.in_kernel = (cpu.ss_arbytes >> SEGMENT_DPL_SHIFT & RING_MASK) != USER_RING,
		.is_64bit = (cpu.msr_efer & EFER_LONG_MODE_ACTIVE) && (cpu.cs_arbytes & SEGMENT_LONG_CODE),
		.has_64bit_kernel = cpu.msr_efer & EFER_LONG_MODE_ACTIVE,
	};
	state->per_cpu_base = kernel_gs_base(cpu.gs_base, cpu.shadow_gs, state->in_kernel);
	state->kernel_stack = state->in_kernel ? cpu.rsp : 0;
	return true;
}

static bool read_pv(const struct xp_xenctrl *xc, uint16_t domain, uint32_t vcpu, unsigned int width,
		    struct xp_vcpu_state *state)
{
	vcpu_guest_context_any_t context;

	if (xc->vcpu_getcontext(xc->handle, domain, vcpu, &context))
		return false;
	if (width != sizeof(uint64_t)) {
		*state = (struct xp_vcpu_state){
			.pc = context.x32.user_regs.eip,
			.in_kernel = (context.x32.user_regs.cs & RING_MASK) != USER_RING,
		};
		return true;
	}

	const bool in_kernel = context.x64.flags & VGCF_in_kernel;

	*state = (struct xp_vcpu_state){
		.pc = context.x64.user_regs.rip,
		.sp = context.x64.user_regs.rsp,
		.fp = context.x64.user_regs.rbp,
		.page_table = context.x64.ctrlreg[PV_KERNEL_CR3] & CR3_ADDRESS_MASK,
		.user_page_table = context.x64.ctrlreg[PV_USER_CR3] & CR3_ADDRESS_MASK,
		.syscall_entry = context.x64.syscall_callback_eip,
		.per_cpu_base = context.x64.gs_base_kernel,
		/* A PV kernel tells Xen where each thread's stack ends. */
		.kernel_stack = context.x64.kernel_sp - sizeof(uint64_t),
		.thread_pointer = context.x64.fs_base,
		.in_kernel = in_kernel,
		.has_64bit_kernel = true,
		.is_64bit = in_kernel || context.x64.user_regs.rsp > UINT32_MAX,
	};
	return true;
}

bool xp_read_vcpu(const struct xp_xenctrl *xc, uint16_t domain, uint32_t vcpu, unsigned int width,
		  struct xp_vcpu_state *state)
{
	if (!width)
		return read_hvm(xc, domain, vcpu, state);
	return read_pv(xc, domain, vcpu, width, state);
}
