/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on ia64: what differs between the models' counters. */
#ifndef __IA64_OPROFILE_PMU_H__
#define __IA64_OPROFILE_PMU_H__

#include <xen/xenoprof_core.h>

#include "registers.h"

struct pmu_model {
    unsigned int family;
    unsigned int nr_counters; /* from FIRST_COUNTER on */
    unsigned int width;
    uint64_t code_bits; /* of a PMC: those that choose what is counted */
    uint64_t forced;    /* set in every counter's PMC */
    bool has_power_bit; /* PMC4 must have PMC_POWER for any counter to count */
};

/* With its jitter, a period stays clear of the sign bit. */
#define MAX_PERIOD (1ul << 62)

/*
 * An event's code is its PMC's code_bits, shifted down.  Above them it may
 * name its counter; 0 there leaves the choice to us.
 */
#define CODE_COUNTER_SHIFT 40

static inline uint64_t pmc_code_bits(uint64_t code)
{
    return (code & ((1ul << CODE_COUNTER_SHIFT) - 1)) << PMC_CODE_SHIFT;
}

static inline bool is_counter(const struct pmu_model *model, uint64_t number)
{
    return number - FIRST_COUNTER < model->nr_counters;
}

static inline uint64_t counter_mask(const struct pmu_model *model)
{
    return (1ul << model->width) - 1;
}

/* What a counter that is not in use is left with. */
static inline uint64_t resting_pmc(const struct pmu_model *model,
                                   unsigned int counter)
{
    return model->forced |
           (model->has_power_bit && counter == FIRST_COUNTER ? PMC_POWER : 0);
}

/* All that we change on a CPU. */
struct pmu_registers {
    uint64_t pmc[XENOPROF_PFM_MAX_REGS], pmd[XENOPROF_PFM_MAX_REGS];
    uint64_t dcr, pmv, psr;
};

/* pmu_models.c, for this CPU.  All but the first with interrupts off. */
const struct pmu_model *xenoprof_pmu_model(void);
/* Save the registers, and leave every counter frozen and resting. */
void xenoprof_pmu_take(const struct pmu_model *model,
                       struct pmu_registers *found);
void xenoprof_pmu_return(const struct pmu_model *model,
                         const struct pmu_registers *found);
/* Give each event a counter, and prove that it counts.  Changes nothing. */
struct xenoprof_status xenoprof_pmu_plan(const struct xenoprof_event *events,
                                         unsigned int nr_events,
                                         uint8_t counters[XENOPROF_MAX_EVENTS],
                                         struct xenoprof_pmu *info);

/* The hooks that a Xen/ia64 tree must call, with interrupts off. */

/* For PMV_VECTOR. */
void xenoprof_pmu_interrupt(const struct cpu_user_regs *regs);
/* Last thing before each return to a guest. */
void xenoprof_pmu_resume_guest(struct cpu_user_regs *regs);
/* While true, drop a guest's writes to PMCs and PMDs, and let it read 0. */
bool xenoprof_pmu_in_use(void);

#endif /* __IA64_OPROFILE_PMU_H__ */
