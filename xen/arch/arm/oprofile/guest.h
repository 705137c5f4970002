/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on Arm: the registers of a guest's address space. */
#ifndef __ARM_OPROFILE_GUEST_H__
#define __ARM_OPROFILE_GUEST_H__

#include <xen/xenoprof_guest.h>

#include <asm/regs.h>

#define EL1_SCTLR_MMU        (1ul << 0)
#define EL1_SCTLR_CACHE      (1ul << 2)
#define EL1_SCTLR_BIG_ENDIAN (1ul << 25)
#define EL1_TCR_NO_UPPER     (1ul << 23)
#define EL1_TTBR_ADDRESS     0x0000fffffffffffeul

/* Whether it translates addresses, and keeps its memory coherent with ours. */
static inline bool has_cached_memory(uint64_t sctlr)
{
    return (sctlr & (EL1_SCTLR_MMU | EL1_SCTLR_CACHE | EL1_SCTLR_BIG_ENDIAN)) ==
           (EL1_SCTLR_MMU | EL1_SCTLR_CACHE);
}

/* Xen switches EL1's registers with interrupts off, so they are current's. */
static inline uint64_t program_root(void)
{
    return READ_SYSREG64(TTBR0_EL1) & EL1_TTBR_ADDRESS;
}

/* The stack pointer that a 64-bit guest was using. */
static inline uint64_t guest_sp(const struct cpu_user_regs *regs)
{
    return (regs->cpsr & PSR_MODE_MASK) == PSR_MODE_EL1h ? regs->sp_el1
                                                         : regs->sp_el0;
}

/* guest_memory.c, in the stack softirq. */

/* Whether the current vCPU has 64-bit page tables that may be read. */
bool xenoprof_can_walk(void);
/* The size of a page in the kernel's half. */
uint64_t xenoprof_kernel_granule(void);
/* A return address without its signature. */
uint64_t xenoprof_strip_signature(uint64_t address);

#endif /* __ARM_OPROFILE_GUEST_H__ */
