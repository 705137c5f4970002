/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on Arm: what the owner is told of a domain. */

#include <xen/smp.h>
#include <xsm/xsm.h>

#include <public/version.h>

#include "guest.h"

/* The registers of one vCPU that show where its kernel is. */
struct look {
    const struct vcpu *v;
    uint64_t sctlr, tcr, ttbr1;
};

/* IPI, or any context if the vCPU is not running. */
static void look_at_vcpu(void *data)
{
    struct look *look = data;
    const struct vcpu *v = look->v;
    bool is_loaded = v == current;

    look->sctlr = is_loaded ? READ_SYSREG(SCTLR_EL1) : v->arch.sctlr;
    look->tcr = is_loaded ? READ_SYSREG(TCR_EL1) : v->arch.ttbcr;
    look->ttbr1 = is_loaded ? READ_SYSREG64(TTBR1_EL1) : v->arch.ttbr1;
}

void arch_xenoprof_describe(const struct domain *d,
                            struct xenoprof_domain *info)
{
    struct look look = { .v = d->vcpu[0] };

    info->type = XENOPROF_TYPE_HVM;
    info->paging = XENOPROF_PAGING_HAP;
    if ( !is_64bit_domain(d) )
        return;

    /* One that has a CPU to itself may never have been saved. */
    if ( look.v->is_running )
        on_selected_cpus(cpumask_of(look.v->processor), look_at_vcpu, &look, 1);
    else
        look_at_vcpu(&look);

    if ( !has_cached_memory(look.sctlr) || (look.tcr & EL1_TCR_NO_UPPER) )
        return;

    info->root = look.ttbr1 & EL1_TTBR_ADDRESS;
    info->paging_control = look.tcr;
}

/* Arm's Xen migrates no guest. */
void arch_xenoprof_mark_dirty(struct page_info *page) {}

#ifdef XENOPROF_TREE_NO_XSM_PROFILE
/* Arm has no hook for counters either.  A control domain names each reader. */
bool arch_xenoprof_xsm_allows(struct domain *currd, bool control)
{
    return !control || !xsm_xen_version(XSM_OTHER, XENVER_build_id);
}
#endif
