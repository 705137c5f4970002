/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: where the reads of a sample begin. */

#include <xen/sched.h>

#include <asm/msr.h>

#include "guest.h"

/* The program's PC is among so many words at the end of its kernel's stack. */
#define SAVED_FRAME_WORDS 7

/* Under KPTI the kernel's top-level table is the page before the program's. */
#define KPTI_USER_BIT PAGE_SIZE

/* Xen uses neither of the two GS bases, so they are still the guest's. */
static uint64_t per_cpu_base(struct vcpu *curr)
{
    uint64_t active, shadow;

    if ( is_hvm_vcpu(curr) )
    {
        struct segment_register gs;

        /* Under SVM this brings the other base up to date too. */
        hvm_get_segment_register(curr, x86_seg_gs, &gs);
        active = gs.base;
    }
    else
        rdmsrl(MSR_GS_BASE, active);

    /* Entry code has the program's until its swapgs. */
    if ( (active >> 63) && xenoprof_in_kernel(curr) )
        return active;

    if ( is_hvm_vcpu(curr) && uses_svm() )
        return curr->arch.hvm.svm.vmcb->kerngsbase;

    rdmsrl(MSR_SHADOW_GS_BASE, shadow);

    return shadow;
}

unsigned int arch_xenoprof_findings(const struct xenoprof_capture *cap,
                                    const struct xenoprof_read_list *list,
                                    const struct xenoprof_guest_state *state,
                                    struct xenoprof_pages_seen *seen,
                                    struct xenoprof_findings *findings)
{
    struct vcpu *curr = current;
    uint64_t cpu_base;

    if ( !xenoprof_can_walk(curr) || !xenoprof_has_stood_still(curr, cap) )
        return 0;

    cpu_base = per_cpu_base(curr);
    xenoprof_make_reads(list, cap->root, cpu_base, findings);
    if ( (findings->failed & 1) && is_hvm_vcpu(curr) &&
         (cap->root & KPTI_USER_BIT) )
        xenoprof_make_reads(list, cap->root & ~KPTI_USER_BIT, cpu_base,
                            findings);

    return xenoprof_find_code(cap, state, SAVED_FRAME_WORDS, seen, findings);
}
