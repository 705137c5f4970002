/* SPDX-License-Identifier: GPL-2.0-only */
/* The x86 part of the stand-in for Xen's headers. */
#ifndef MODEL_X86_ARCH_H
#define MODEL_X86_ARCH_H

struct vcpu;

/* In Xen's order, which the walk of its stack relies on. */
struct cpu_user_regs {
	uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
	uint32_t error_code, entry_vector;
	uint64_t rip, cs, rflags, rsp, ss;
};

struct vmcb_struct {
	uint64_t exitcode, rip, rsp, cr3, lstar, kerngsbase;
	unsigned int cpl;
};

struct arch_vcpu {
	uint64_t guest_table, guest_table_user;
	bool in_pv_kernel, is_32bit, is_nested;
	bool runs_32bit_program; /* on a 64-bit kernel */
	uint64_t gs_base;	 /* the other is in the VMCB, whatever kind of vCPU it is */
	struct {
		uint64_t syscall_callback_eip;
	} pv;
	struct {
		uint64_t guest_cr[5];
		struct {
			struct vmcb_struct *vmcb, storage;
		} svm;
		struct {
			uint64_t lstar;
		} vmx;
	} hvm;
};
#define model_arch_init_vcpu(v) ((v)->arch.hvm.svm.vmcb = &(v)->arch.hvm.svm.storage)

#define STACK_SIZE (8 * PAGE_SIZE)
#define HYPERVISOR_VIRT_START 0xffff800000000000UL
#define HYPERVISOR_VIRT_END 0xffff880000000000UL
#define XEN_TEXT 0xffff82d040200000UL
#define X86_CR3_ADDR_MASK 0x000ffffffffff000UL
#define X86_EFLAGS_IF 0x200UL
#define X86_CR4_LA57 0x1000UL
enum { X86_EXC_NMI = 2, VMEXIT_INTR = 0x60, VMEXIT_NMI, VMEXIT_CPUID = 0x72 };

struct cpu_user_regs *guest_cpu_user_regs(void);
unsigned int local_irq_count(unsigned int cpu);
#define guest_mode(regs) ((regs) == guest_cpu_user_regs())
#define get_stack_trace_bottom(sp) ((unsigned long)guest_cpu_user_regs() - sizeof(unsigned long))
#define is_active_kernel_text(address) ((address) - XEN_TEXT < 0x200000)
#define is_canonical_address(address) ((uint64_t)((int64_t)((address) << 16) >> 16) == (address))
#define guest_kernel_mode(v, regs) ((v)->arch.in_pv_kernel)
#define is_pv_32bit_vcpu(v) ((v)->arch.is_32bit)
#define pagetable_get_paddr(table) (table)
#define paging_mode_hap(d) true
#define vmcb_get_cr3(vmcb) ((vmcb)->cr3)
#define vmcb_get_cpl(vmcb) ((vmcb)->cpl)
#define hvm_get_cpl(v) ((v)->arch.hvm.svm.vmcb->cpl)
#define hvm_guest_x86_mode(v) ((v)->arch.is_32bit || (v)->arch.runs_32bit_program ? 4 : 8)
#define hvm_long_mode_active(v) (!(v)->arch.is_32bit)
struct segment_register {
	uint64_t base;
};
#define hvm_get_segment_register(v, segment, out) ((out)->base = (v)->arch.gs_base)
#define get_gpfn_from_mfn(mfn) ((mfn) - frame_table[mfn].owner->first_frame)
#define MSR_GS_BASE 0xc0000101
#define MSR_SHADOW_GS_BASE 0xc0000102
#define nestedhvm_enabled(d) false
#define nestedhvm_vcpu_in_guestmode(v) ((v)->arch.is_nested)

enum { X86_VENDOR_INTEL = 1, X86_VENDOR_AMD = 2, X86_VENDOR_CENTAUR = 4, X86_VENDOR_HYGON = 16 };
extern struct cpuinfo {
	unsigned int x86_vendor, x86;
} boot_cpu_data;
#define cpu_has_svm (boot_cpu_data.x86_vendor != X86_VENDOR_INTEL)

uint32_t model_cpuid(uint32_t leaf, unsigned int word);
#define cpuid_eax(leaf) model_cpuid(leaf, 0)
#define cpuid_ebx(leaf) model_cpuid(leaf, 1)
#define cpuid_ecx(leaf) model_cpuid(leaf, 2)
#define cpuid(leaf, a, b, c, d) \
	(*(a) = cpuid_eax(leaf), *(b) = cpuid_ebx(leaf), *(c) = cpuid_ecx(leaf), *(d) = model_cpuid(leaf, 3))

/* True on a fault. */
bool model_rdmsr(uint32_t msr, uint64_t *value);
bool wrmsr_safe(uint32_t msr, uint64_t value);
#define rdmsr_safe(msr, value) \
	({ \
		uint64_t read_ = 0; \
		const int fault_ = model_rdmsr(msr, &read_); \
		(value) = read_; \
		fault_; \
	})
#define rdmsrl(msr, value) model_expect_no_fault(rdmsr_safe(msr, value))
#define wrmsrl(msr, value) model_expect_no_fault(wrmsr_safe(msr, value))

static inline void model_expect_no_fault(int fault)
{
	ASSERT(!fault);
}

enum {
	APIC_LVTPC = 0x340,
	APIC_VECTOR_MASK = 0xff,
	APIC_DM_NMI = 0x400,
	APIC_LVT_MASKED = 0x10000,
	EVENT_CHECK_VECTOR = 0xfc
};
uint32_t apic_read(unsigned int reg);
void apic_write(unsigned int reg, uint32_t value);
#define send_IPI_self(vector) ((void)0)
#define apic_wait_icr_idle() ((void)0)

typedef int nmi_callback_t(const struct cpu_user_regs *regs, int cpu);
nmi_callback_t *set_nmi_callback(nmi_callback_t *callback);
enum { NMI_NONE = 0, XENPMU_MODE_OFF = 0 };
extern unsigned int nmi_watchdog, vpmu_mode, nmi_cpu;
uint8_t inb(unsigned int port);

#endif
