/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: walking Xen's own stack.  Each form has its own way. */
#ifndef __X86_OPROFILE_XEN_STACK_H__
#define __X86_OPROFILE_XEN_STACK_H__

#include <xen/xenoprof_core.h>

#include <asm/current.h>

static inline bool on_own_stack(unsigned long sp)
{
    return (sp & ~(STACK_SIZE - 1)) ==
           ((unsigned long)guest_cpu_user_regs() & ~(STACK_SIZE - 1));
}

/*
 * Interrupt or NMI: add up to depth callers to cap, innermost first.  Return
 * true if the walk reached the outermost frame.
 */
bool xenoprof_walk_xen_stack(const struct cpu_user_regs *regs,
                             struct xenoprof_capture *cap, unsigned int depth);

#endif /* __X86_OPROFILE_XEN_STACK_H__ */
