/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on ia64: the models, and whether a CPU can count given events. */

#include <xen/delay.h>

#include "pmu.h"

#define CPUID_VERSION      3
#define CPUID_FAMILY_SHIFT 24

#define CPU_CYCLES      0x12ul
#define TRIAL_MICROSECS 50

static const struct pmu_model models[] = {
    {
        .family = XENOPROF_FAMILY_ITANIUM,
        .nr_counters = 4,
        .width = 32,
        .code_bits = 0x37f7f00,
    },
    {
        .family = XENOPROF_FAMILY_ITANIUM2,
        .nr_counters = 4,
        .width = 47,
        .code_bits = 0xf7fff00,
        .has_power_bit = true,
    },
    {
        .family = XENOPROF_FAMILY_MONTECITO,
        .nr_counters = 12,
        .width = 47,
        .code_bits = 0x7c7fff00,
        .forced = 2ul << 24, /* the one instruction set that it allows */
    },
    /* Any other: only what the architecture promises. */
    { .nr_counters = 4, .width = 32, .code_bits = 0xff00 },
};

static unsigned int this_family(void)
{
    return (xenoprof_read_cpuid(CPUID_VERSION) >> CPUID_FAMILY_SHIFT) & 0xff;
}

const struct pmu_model *xenoprof_pmu_model(void)
{
    const struct pmu_model *model = models;

    while ( model->family && model->family != this_family() )
        model++;

    return model;
}

void arch_xenoprof_identify(struct xenoprof_info *info)
{
    info->machine = XENOPROF_MACHINE_IA64;
    info->cpu_family = this_family();
}

void xenoprof_pmu_take(const struct pmu_model *model,
                       struct pmu_registers *found)
{
    unsigned int i;

    found->pmc[0] = xenoprof_read_pmc(0);
    found->dcr = xenoprof_read_dcr();
    found->pmv = xenoprof_read_pmv();
    found->psr = xenoprof_read_psr();
    xenoprof_write_pmc(0, PMC0_FREEZE);

    for ( i = FIRST_COUNTER; is_counter(model, i); i++ )
    {
        found->pmc[i] = xenoprof_read_pmc(i);
        found->pmd[i] = xenoprof_read_pmd(i) & counter_mask(model);
        xenoprof_write_pmc(i, resting_pmc(model, i));
    }

    xenoprof_write_dcr(found->dcr | DCR_PP);
    xenoprof_set_psr_pp();
}

void xenoprof_pmu_return(const struct pmu_model *model,
                         const struct pmu_registers *found)
{
    unsigned int i;

    xenoprof_write_pmc(0, PMC0_FREEZE);
    if ( !(found->psr & PSR_PP) )
        xenoprof_clear_psr_pp();

    for ( i = FIRST_COUNTER; is_counter(model, i); i++ )
    {
        xenoprof_write_pmc(i, found->pmc[i]);
        xenoprof_write_pmd(i, found->pmd[i]);
    }

    xenoprof_write_dcr(found->dcr);
    xenoprof_write_pmv(found->pmv);
    xenoprof_write_pmc(0, found->pmc[0]);
}

/* Count cycles on a counter for a moment, and return their rate or 0. */
static uint32_t trial_khz(const struct pmu_model *model, unsigned int counter)
{
    struct pmu_registers found = {};
    s_time_t began = NOW(), elapsed;
    uint64_t cycles;

    xenoprof_pmu_take(model, &found);
    xenoprof_write_pmd(counter, 0);
    xenoprof_write_pmc(counter, resting_pmc(model, counter) | PMC_PLM_XEN |
                                    PMC_PRIVILEGED |
                                    (CPU_CYCLES << PMC_CODE_SHIFT));
    xenoprof_write_pmc(0, 0);
    udelay(TRIAL_MICROSECS);
    cycles = xenoprof_read_pmd(counter) & counter_mask(model);
    xenoprof_pmu_return(model, &found);
    elapsed = NOW() - began;

    return elapsed > 0 ? cycles * MILLISECS(1) / elapsed : 0;
}

static struct xenoprof_status assign(const struct pmu_model *model,
                                     const struct xenoprof_event *events,
                                     unsigned int nr_events, uint8_t *counters)
{
    unsigned int i, next = FIRST_COUNTER, taken = 0;

    if ( nr_events > model->nr_counters )
        return xenoprof_status(XENOPROF_ERR_EVENT_COUNT, model->nr_counters);

    for ( i = 0; i < nr_events; i++ )
    {
        uint64_t named = events[i].code >> CODE_COUNTER_SHIFT;

        if ( (pmc_code_bits(events[i].code) & ~model->code_bits) ||
             (named && (!is_counter(model, named) || (taken & (1u << named)))) )
            return xenoprof_status(XENOPROF_ERR_EVENT, i);
        if ( events[i].period > MAX_PERIOD )
            return xenoprof_status(XENOPROF_ERR_PERIOD, i);
        counters[i] = named;
        taken |= 1u << named;
    }

    for ( i = 0; i < nr_events; i++ )
    {
        while ( taken & (1u << next) )
            next++;
        if ( !counters[i] )
            counters[i] = next++;
    }

    return XENOPROF_SUCCESS;
}

struct xenoprof_status xenoprof_pmu_plan(const struct xenoprof_event *events,
                                         unsigned int nr_events,
                                         uint8_t counters[XENOPROF_MAX_EVENTS],
                                         struct xenoprof_pmu *info)
{
    const struct pmu_model *model = xenoprof_pmu_model();
    struct xenoprof_status status = assign(model, events, nr_events, counters);
    unsigned int i;

    *info = (struct xenoprof_pmu){
        .vendor = XENOPROF_PMU_ITANIUM,
        .version = this_family(),
        .nr_general = model->nr_counters,
        .max_period = MAX_PERIOD,
    };

    /* With no events, try each counter. */
    for ( i = 0; !status.error && i < (nr_events ?: model->nr_counters); i++ )
    {
        uint32_t khz =
            trial_khz(model, nr_events ? counters[i] : FIRST_COUNTER + i);

        if ( !khz )
            status = xenoprof_status(XENOPROF_ERR_PMU_DEAD, smp_processor_id());
        info->cycles_khz = max(info->cycles_khz, khz);
    }

    return status;
}

struct xenoprof_status arch_xenoprof_probe(const struct xenoprof_event *events,
                                           unsigned int nr_events,
                                           struct xenoprof_pmu *pmu)
{
    uint8_t counters[XENOPROF_MAX_EVENTS];

    return xenoprof_pmu_plan(events, nr_events, counters, pmu);
}
