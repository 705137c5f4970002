/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on x86: sharing the counters with Xen's NMI watchdog.
 *
 * The watchdog has general counter 0, and shares the APIC's one entry for
 * overflows.  Xen takes each NMI that we do not claim for one of its ticks, and
 * only a tick arms it again.  So to claim one of its NMIs would end it, and to
 * pass on many of ours would make it panic early.
 */
#ifndef __X86_OPROFILE_WATCHDOG_H__
#define __X86_OPROFILE_WATCHDOG_H__

#include <asm/msr.h>

#include "pmu.h"

#define WATCHDOG_SLOT 0

/* Its counter, which runs up from below zero.  All 0 if there is none. */
struct watchdog {
    uint32_t msr;
    uint64_t sign;
};

/* On its CPU, where its NMI may come at any point. */
static inline void watchdog_locate(struct watchdog *watchdog,
                                   const struct pmu_plan *plan)
{
    ACCESS_ONCE(watchdog->sign) = 1ul << (plan->layout.width - 1);
    ACCESS_ONCE(watchdog->msr) =
        plan->has_watchdog ? counter_msr(&plan->layout, WATCHDOG_SLOT) : 0;
}

/* NMI */
static inline bool watchdog_is_due(const struct watchdog *watchdog)
{
    uint64_t count;

    if ( !watchdog->msr )
        return false;

    rdmsrl(watchdog->msr, count);

    return !(count & watchdog->sign);
}

#endif /* __X86_OPROFILE_WATCHDOG_H__ */
