/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on Arm: whether a CPU's counters are there, free and alive, and
 * which event goes on which.  Each CPU is asked, since cores may differ.
 */

#include <xen/delay.h>

#include <asm/cpufeature.h>

#include "pmu.h"

#define TRIAL_MICROSECS 50

/* In ID_AA64DFR0_EL1. */
#define VERSION_SHIFT   8
#define VERSION_V3P1    4 /* with events of 16 bits, and not 10 */
#define VERSION_FOREIGN 0xf

#define MIDR_KIND 0xff00fff0u /* the maker, and its number for the core */

/* The events that PMCEID lists: so many from 0 on, and from the second. */
#define NR_LISTED_EVENTS 0x40
#define LATER_EVENTS     0x4000ul
#define EVENT_SOFTWARE   0x00
#define EVENT_CHAIN      0x1e

static unsigned int pmu_version(void)
{
    return (READ_SYSREG(ID_AA64DFR0_EL1) >> VERSION_SHIFT) & 0xf;
}

static bool cores_differ(void)
{
    unsigned int cpu;

    for_each_online_cpu(
        cpu) if ( (cpu_data[cpu].midr.bits ^ current_cpu_data.midr.bits) &
                  MIDR_KIND ) return true;

    return false;
}

static bool can_count(uint64_t code)
{
    unsigned int number = code % LATER_EVENTS;
    uint64_t listed;

    if ( code == EVENT_SOFTWARE || code == EVENT_CHAIN ||
         code >> (pmu_version() >= VERSION_V3P1 ? 16 : 10) )
        return false;

    /* What any other code means is up to each kind of core. */
    if ( number >= NR_LISTED_EVENTS || code >= 2 * LATER_EVENTS )
        return !cores_differ();

    listed = number < 32 ? READ_SYSREG(PMCEID0_EL0) : READ_SYSREG(PMCEID1_EL0);

    return (listed >> (number % 32 + (code >= LATER_EVENTS ? 32 : 0))) & 1;
}

/* The enable bits are unknown after a reset, and mean nothing without E. */
static uint32_t find_free(unsigned int nr_counters, bool is_used, bool is_whole)
{
    uint32_t taken = is_used ? READ_SYSREG(PMCNTENSET_EL0) : 0;
    uint32_t free = 0;
    unsigned int slot;

    for ( slot = nr_counters; slot && !(taken & (1u << (slot - 1))); slot-- )
        free |= 1u << (slot - 1);

    return is_whole ? free | (1u << CYCLE_SLOT) : free & ~GUEST_SLOTS;
}

static struct xenoprof_status assign(const struct xenoprof_event *events,
                                     unsigned int nr_events, uint32_t free,
                                     struct pmu_plan *plan)
{
    uint32_t general = free & ~(1u << CYCLE_SLOT);
    unsigned int i;

    for ( i = 0; i < nr_events; i++ )
    {
        uint32_t open =
            (events[i].code == EVENT_CYCLES ? free : general) & ~plan->slots;

        if ( !(open >> CYCLE_SLOT) && !can_count(events[i].code) )
            return xenoprof_status(XENOPROF_ERR_EVENT, i);
        if ( events[i].period > MAX_PERIOD )
            return xenoprof_status(XENOPROF_ERR_PERIOD, i);
        if ( !open )
            return xenoprof_status(XENOPROF_ERR_EVENT_COUNT,
                                   hweight32(general));

        plan->slot[i] = fls(open) - 1;
        plan->slots |= 1u << plan->slot[i];
        if ( plan->slot[i] && plan->slot[i] < plan->split )
            plan->split = plan->slot[i];
    }

    return XENOPROF_SUCCESS;
}

/* Count cycles, and return their rate.  Firmware can forbid it: then 0. */
static uint32_t trial_khz(const struct pmu_plan *plan)
{
    unsigned int slot = plan->slot[0];
    struct pmu_found found;
    s_time_t began, elapsed;
    uint32_t counted;

    xenoprof_pmu_take(plan, &found);
    xenoprof_pmu_set_type(slot,
                          TYPE_EL2 | (slot == CYCLE_SLOT ? 0 : EVENT_CYCLES));
    xenoprof_pmu_write(slot, 0);

    /* The clock is read outside the counter, so a stall reads as slow. */
    began = NOW();
    WRITE_SYSREG(plan->slots, PMCNTENSET_EL0);
    isb();
    udelay(TRIAL_MICROSECS);
    counted = xenoprof_pmu_read(slot);
    elapsed = NOW() - began;

    xenoprof_pmu_give_back(plan, &found);
    if ( !counted || elapsed <= 0 )
        return 0;

    return MILLISECS(counted) / elapsed ?: 1;
}

struct xenoprof_status xenoprof_pmu_plan(const struct xenoprof_event *events,
                                         unsigned int nr_events,
                                         bool for_guests, struct pmu_plan *plan,
                                         struct xenoprof_pmu *info)
{
    static const struct xenoprof_event cycles = { .code = EVENT_CYCLES };
    unsigned int cpu = smp_processor_id(), nr_counters;
    struct pmu_plan trial;
    uint32_t free;
    bool is_used;

    memset(info, 0, sizeof(*info));

    if ( !pmu_version() || pmu_version() == VERSION_FOREIGN )
        return xenoprof_status(XENOPROF_ERR_NO_PMU, cpu);
    if ( !xenoprof_pmu_has_irq() )
        return xenoprof_status(XENOPROF_ERR_PMU_IRQ, cpu);

    nr_counters = (READ_SYSREG(PMCR_EL0) >> PMCR_COUNT_SHIFT) & PMCR_COUNT_MASK;
    is_used = READ_SYSREG(PMCR_EL0) & PMCR_ENABLE;
    *plan = trial = (struct pmu_plan){
        .split = nr_counters,
        .is_whole = !is_used && !for_guests,
    };
    free = find_free(nr_counters, is_used, plan->is_whole);
    if ( assign(&cycles, 1, free, &trial).error )
        return xenoprof_status(XENOPROF_ERR_PMU_FIRMWARE, cpu);

    *info = (struct xenoprof_pmu){
        .vendor = XENOPROF_PMU_ARM,
        .version = pmu_version(),
        .nr_general = hweight32(free & ~(1u << CYCLE_SLOT)),
        .nr_fixed = free >> CYCLE_SLOT,
        .max_period = MAX_PERIOD,
        .cycles_khz = trial_khz(&trial),
    };
    if ( !info->cycles_khz )
        return xenoprof_status(XENOPROF_ERR_PMU_DEAD, cpu);

    return assign(events, nr_events, free, plan);
}

struct xenoprof_status arch_xenoprof_probe(const struct xenoprof_event *events,
                                           unsigned int nr_events,
                                           struct xenoprof_pmu *pmu)
{
    struct pmu_plan plan;

    return xenoprof_pmu_plan(events, nr_events, false, &plan, pmu);
}

void arch_xenoprof_identify(struct xenoprof_info *info)
{
    info->machine = XENOPROF_MACHINE_ARM64;
    info->cpu_family = cpu_data[0].midr.bits;
    info->flags |= XENOPROF_INFO_READS;
}

void arch_xenoprof_init(void)
{
    xenoprof_pmu_find_irqs();
}
