/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on Arm: the counters of PMUv3.
 *
 * While nobody else uses the PMU, we take the whole of it.  Otherwise
 * MDCR_EL2.HPMN splits the event counters.  Those from there on are EL2's: a
 * guest with vpmu cannot reach them, and they have an enable of their own.  So
 * we take counters from the top down.  Counter 0 and the cycle counter cannot
 * be split off.
 */
#ifndef __ARM_OPROFILE_PMU_H__
#define __ARM_OPROFILE_PMU_H__

#include <xen/irq.h>
#include <xen/xenoprof_core.h>

/* A counter is named by its bit in the enable and overflow registers. */
#define CYCLE_SLOT  31
#define GUEST_SLOTS ((1u << CYCLE_SLOT) | 1u)

#define EVENT_CYCLES 0x11

/* With its jitter, a period must fit 32 bits. */
#define MAX_PERIOD 2000000000ul

#define PMCR_ENABLE      (1ul << 0)
#define PMCR_LONG_CYCLES (1ul << 6)
#define PMCR_COUNT_SHIFT 11
#define PMCR_COUNT_MASK  0x1ful

/* In a counter's type. */
#define TYPE_NO_EL1 (1u << 31)
#define TYPE_NO_EL0 (1u << 30)
#define TYPE_EL2    (1u << 27)

/* Where each event is to be counted on one CPU. */
struct pmu_plan {
    uint8_t slot[XENOPROF_MAX_EVENTS];
    uint32_t slots;     /* all of them, as a set */
    unsigned int split; /* the first that is EL2's */
    bool is_whole;      /* PMCR_EL0 is ours too */
};

/* The registers that a plan changes, as they were found. */
struct pmu_found {
    uint64_t mdcr, pmcr;
    uint32_t enabled, interrupting, overflowed;
    uint64_t types[XENOPROF_MAX_EVENTS], counts[XENOPROF_MAX_EVENTS];
};

/* All but the last run on the CPU in question, with interrupts off. */

/* pmu_probe.c */

/* It changes nothing.  With for_guests, the plan is not whole. */
struct xenoprof_status xenoprof_pmu_plan(const struct xenoprof_event *events,
                                         unsigned int nr_events,
                                         bool for_guests, struct pmu_plan *plan,
                                         struct xenoprof_pmu *info);

/* pmu_registers.c */

/* Note the registers, and leave the plan's counters stopped but ready. */
void xenoprof_pmu_take(const struct pmu_plan *plan, struct pmu_found *found);
void xenoprof_pmu_give_back(const struct pmu_plan *plan,
                            const struct pmu_found *found);
void xenoprof_pmu_split(const struct pmu_plan *plan);
uint64_t xenoprof_pmu_read(unsigned int slot);
void xenoprof_pmu_write(unsigned int slot, uint64_t count);
void xenoprof_pmu_set_type(unsigned int slot, uint64_t type);

/* pmu.c: the interrupt. */
void xenoprof_pmu_overflow(const struct cpu_user_regs *regs);

/* pmu_irq.c */
bool xenoprof_pmu_has_irq(void);
bool xenoprof_pmu_open_irq(void);
void xenoprof_pmu_close_irq(void);
/* At boot, before dom0 is given its devices. */
void xenoprof_pmu_find_irqs(void);

#endif /* __ARM_OPROFILE_PMU_H__ */
