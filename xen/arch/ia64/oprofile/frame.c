/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on ia64: what an interruption's frame says of who was running. */

#include <asm/hardirq.h>
#include <asm/paging.h>

#include "pmu.h"

#define USER_LEVEL 3

static unsigned int mode_of(const struct vcpu *curr, uint64_t psr)
{
    unsigned int level = (psr >> PSR_CPL_SHIFT) & 3;

    /* A PV kernel is pushed to level 1 or 2; a VT-i kernel keeps level 0. */
    if ( is_hvm_vcpu(curr) ? !(psr & PSR_VM) : !level )
        return XENOPROF_MODE_XEN;

    return level == USER_LEVEL ? XENOPROF_MODE_USER : XENOPROF_MODE_KERNEL;
}

void arch_xenoprof_capture(const struct cpu_user_regs *regs,
                           struct xenoprof_capture *cap, unsigned int depth)
{
    uint64_t psr = regs->cr_ipsr;

    cap->mode = mode_of(current, psr);

    /* A bundle's address, and 4 for each slot; IA-32 code has no slots. */
    cap->pc = regs->cr_iip;
    if ( !(psr & PSR_IS) )
        cap->pc += 4 * ((psr >> PSR_RI_SHIFT) & 3);

    if ( cap->mode != XENOPROF_MODE_XEN )
        return;

    /* This interrupt is itself one level. */
    cap->for_others = local_irq_count(smp_processor_id()) > 1;
    if ( depth )
        cap->flags |= XENOPROF_SAMPLE_XEN_CUT;
}

uint64_t arch_xenoprof_settled_root(const struct xenoprof_capture *cap)
{
    return cap->root;
}

/* Callers are in the register stack, which only unwind tables can explain. */
unsigned int arch_xenoprof_guest_state(const struct xenoprof_capture *cap,
                                       const struct xenoprof_config *config,
                                       bool deep,
                                       struct xenoprof_guest_state *state)
{
    return 0;
}

/* There is no walk of a guest's page tables here. */
unsigned int arch_xenoprof_findings(const struct xenoprof_capture *cap,
                                    const struct xenoprof_read_list *list,
                                    const struct xenoprof_guest_state *state,
                                    struct xenoprof_pages_seen *seen,
                                    struct xenoprof_findings *findings)
{
    return 0;
}

void arch_xenoprof_mark_dirty(struct page_info *page)
{
    paging_mark_dirty(page_get_owner(page), page_to_mfn(page));
}

void arch_xenoprof_describe(const struct domain *d,
                            struct xenoprof_domain *info)
{
    info->type = is_hvm_domain(d) ? XENOPROF_TYPE_HVM : XENOPROF_TYPE_PV;

    /* Xen/ia64 translates every guest's frames, in software. */
    info->paging = XENOPROF_PAGING_SHADOW;
}
