// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a vCPU's registers from an unpatched Xen, whose headers have only those of the machine that we are built for.
 */
#include "capture/xenctrl.h"

#ifdef __aarch64__
#define TTBR_ADDRESS_MASK UINT64_C(0x0000fffffffffffe)

enum { MODE_MASK = 0x1f, MODE_32BIT = 0x10, SCTLR_MMU_AND_CACHE = 1 << 0 | 1 << 2, TCR_NO_UPPER_HALF = 1 << 23 };

/* Xen does not tell the pointer to the per-CPU data, nor that to the thread. */
bool xp_read_vcpu(const struct xp_xenctrl *xc, uint16_t domain, uint32_t vcpu, unsigned int width,
		  struct xp_vcpu_state *state)
{
	vcpu_guest_context_any_t any;
	const struct vcpu_guest_context *context = &any.c;
	const struct vcpu_guest_core_regs *registers = &context->user_regs;

	(void)width;
	if (xc->vcpu_getcontext(xc->handle, domain, vcpu, &any))
		return false;

	const unsigned int mode = registers->cpsr & MODE_MASK;

	*state = (struct xp_vcpu_state){
		.pc = registers->pc64,
		.sp = mode == PSR_MODE_EL1h ? registers->sp_el1 : registers->sp_el0,
		.fp = registers->x29,
		.lr = registers->x30,
		.kernel_stack = registers->sp_el1 - sizeof(uint64_t),
		.in_kernel = mode != PSR_MODE_EL0t && mode != PSR_MODE_USR,
		.is_64bit = !(mode & MODE_32BIT),
		.has_64bit_kernel = !(mode & MODE_32BIT) || registers->sp_el1 > INT64_MAX,
	};
	/* Memory that the guest does not cache must not be read through our cache. */
	if (!state->has_64bit_kernel || (context->sctlr & SCTLR_MMU_AND_CACHE) != SCTLR_MMU_AND_CACHE)
		return true;
	state->user_page_table = context->ttbr0 & TTBR_ADDRESS_MASK;
	state->process_table = state->user_page_table;
	state->page_table = context->ttbcr & TCR_NO_UPPER_HALF ? 0 : context->ttbr1 & TTBR_ADDRESS_MASK;
	state->paging_control = context->ttbcr;
	return true;
}
#else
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
	if (!(width ? read_pv(xc, domain, vcpu, width, state) : read_hvm(xc, domain, vcpu, state)))
		return false;
	state->process_table = state->page_table;
	return true;
}
#endif
