/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on Arm: borrowing counters, and leaving them as they were found. */

#include "pmu.h"

#define MDCR_SPLIT_MASK 0x1ful
#define MDCR_EL2_ENABLE (1ul << 7)
#define MDCR_OURS       (MDCR_SPLIT_MASK | MDCR_EL2_ENABLE)

/* An event counter is reached through PMSELR, which a guest may be using. */
static uint64_t select_counter(uint64_t slot)
{
    uint64_t before = READ_SYSREG(PMSELR_EL0);

    WRITE_SYSREG(slot, PMSELR_EL0);
    isb();

    return before;
}

uint64_t xenoprof_pmu_read(unsigned int slot)
{
    uint64_t selected, count;

    if ( slot == CYCLE_SLOT )
        return READ_SYSREG64(PMCCNTR_EL0);

    selected = select_counter(slot);
    count = READ_SYSREG(PMXEVCNTR_EL0);
    select_counter(selected);

    return count;
}

void xenoprof_pmu_write(unsigned int slot, uint64_t count)
{
    uint64_t selected;

    if ( slot == CYCLE_SLOT )
    {
        WRITE_SYSREG64(count, PMCCNTR_EL0);
        return;
    }

    selected = select_counter(slot);
    WRITE_SYSREG(count, PMXEVCNTR_EL0);
    select_counter(selected);
}

/* For CYCLE_SLOT, the type is that counter's filter. */
static uint64_t get_type(unsigned int slot)
{
    uint64_t selected = select_counter(slot);
    uint64_t type = READ_SYSREG(PMXEVTYPER_EL0);

    select_counter(selected);

    return type;
}

void xenoprof_pmu_set_type(unsigned int slot, uint64_t type)
{
    uint64_t selected = select_counter(slot);

    WRITE_SYSREG(type, PMXEVTYPER_EL0);
    select_counter(selected);
}

static void set_our_mdcr_bits(uint64_t bits)
{
    WRITE_SYSREG((READ_SYSREG(MDCR_EL2) & ~MDCR_OURS) | bits, MDCR_EL2);
    isb();
}

void xenoprof_pmu_split(const struct pmu_plan *plan)
{
    set_our_mdcr_bits(plan->split | MDCR_EL2_ENABLE);
}

static void silence(uint32_t slots)
{
    WRITE_SYSREG(slots, PMCNTENCLR_EL0);
    WRITE_SYSREG(slots, PMINTENCLR_EL1);
    isb();
    WRITE_SYSREG(slots, PMOVSCLR_EL0);
}

/* Enable bits are unknown after a reset, so PMCR_ENABLE could start any. */
static uint32_t slots_to_silence(const struct pmu_plan *plan)
{
    return plan->is_whole ? ~0u : plan->slots;
}

void xenoprof_pmu_take(const struct pmu_plan *plan, struct pmu_found *found)
{
    uint32_t slots = slots_to_silence(plan);
    unsigned int i;

    found->mdcr = READ_SYSREG(MDCR_EL2);
    found->pmcr = READ_SYSREG(PMCR_EL0);
    found->enabled = READ_SYSREG(PMCNTENSET_EL0) & slots;
    found->interrupting = READ_SYSREG(PMINTENSET_EL1) & slots;
    found->overflowed = READ_SYSREG(PMOVSSET_EL0) & slots;
    silence(slots);

    for ( i = 0; i < hweight32(plan->slots); i++ )
    {
        found->types[i] = get_type(plan->slot[i]);
        found->counts[i] = xenoprof_pmu_read(plan->slot[i]);
    }

    if ( plan->is_whole )
        WRITE_SYSREG(PMCR_ENABLE | PMCR_LONG_CYCLES, PMCR_EL0);
    xenoprof_pmu_split(plan);
}

void xenoprof_pmu_give_back(const struct pmu_plan *plan,
                            const struct pmu_found *found)
{
    unsigned int i;

    silence(slots_to_silence(plan));
    if ( plan->is_whole )
        WRITE_SYSREG(found->pmcr, PMCR_EL0);
    set_our_mdcr_bits(found->mdcr & MDCR_OURS);

    for ( i = 0; i < hweight32(plan->slots); i++ )
    {
        xenoprof_pmu_set_type(plan->slot[i], found->types[i]);
        xenoprof_pmu_write(plan->slot[i], found->counts[i]);
    }

    WRITE_SYSREG(found->overflowed, PMOVSSET_EL0);
    WRITE_SYSREG(found->interrupting, PMINTENSET_EL1);
    WRITE_SYSREG(found->enabled, PMCNTENSET_EL0);
    isb();
}
