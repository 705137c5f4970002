/* SPDX-License-Identifier: GPL-2.0-only */
/* The ia64 part of the stand-in for Xen's headers. */
#ifndef MODEL_IA64_ARCH_H
#define MODEL_IA64_ARCH_H

struct cpu_user_regs {
	uint64_t cr_ipsr, cr_iip;
};

struct arch_vcpu {
	char nothing;
};
#define model_arch_init_vcpu(v) ((void)0)

/* NULL outside an interruption. */
struct cpu_user_regs *get_irq_regs(void);
#define local_irq_count(cpu) 1

#endif
