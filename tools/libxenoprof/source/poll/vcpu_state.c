// SPDX-License-Identifier: GPL-2.0-or-later
/* A vCPU's registers, from an unpatched Xen. */
#include "capture/xenctrl.h"

#include <xen/hvm/save.h>

#define ROOT_BITS UINT64_C(0x000ffffffffff000)

/* In a segment's attributes, and in EFER. */
enum { DPL_SHIFT = 5, LONG_CODE = 1 << 9, LONG_MODE_ACTIVE = 1 << 10, USER_RING = 3 };

static bool read_hvm(const struct xp_xenctrl *xc, uint16_t domain, uint32_t vcpu, struct xp_vcpu_state *state)
{
	struct hvm_hw_cpu cpu = {0};

	if (xc->domain_hvm_getcontext_partial(xc->handle, domain, HVM_SAVE_CODE(CPU), (uint16_t)vcpu, &cpu,
					      sizeof(cpu)))
		return false;
	*state = (struct xp_vcpu_state){
		cpu.rip,
		cpu.rsp,
		cpu.rbp,
		cpu.cr3 & ROOT_BITS,
		cpu.cr3 & ROOT_BITS,
		cpu.msr_lstar,
		.in_kernel = (cpu.ss_arbytes >> DPL_SHIFT & USER_RING) != USER_RING,
		.is_64bit = (cpu.msr_efer & LONG_MODE_ACTIVE) && (cpu.cs_arbytes & LONG_CODE),
	};
	return true;
}

bool xp_read_vcpu(const struct xp_xenctrl *xc, uint16_t domain, uint32_t vcpu, unsigned int width,
		  struct xp_vcpu_state *state)
{
	vcpu_guest_context_any_t context;

	if (!width)
		return read_hvm(xc, domain, vcpu, state);
	if (xc->vcpu_getcontext(xc->handle, domain, vcpu, &context))
		return false;

	if (width != sizeof(uint64_t)) {
		*state = (struct xp_vcpu_state){.pc = context.x32.user_regs.eip,
						.in_kernel = (context.x32.user_regs.cs & USER_RING) != USER_RING};
		return true;
	}

	const bool in_kernel = context.x64.flags & VGCF_in_kernel;

	*state = (struct xp_vcpu_state){
		context.x64.user_regs.rip,
		context.x64.user_regs.rsp,
		context.x64.user_regs.rbp,
		context.x64.ctrlreg[3] & ROOT_BITS,
		context.x64.ctrlreg[1] & ROOT_BITS,
		context.x64.syscall_callback_eip,
		in_kernel,
		.is_64bit = in_kernel || context.x64.user_regs.rsp >> 32,
	};
	return true;
}
