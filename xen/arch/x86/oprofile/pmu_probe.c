/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on x86: whether a CPU's counters are there, free and alive, and
 * which event goes on which.  Under another hypervisor CPUID may promise
 * registers that fault, so every first access here is a safe one.
 */

#include <xen/delay.h>
#include <xen/sched.h>
#include <xsm/xsm.h>

#include <asm/apic.h>
#include <asm/msr.h>
#include <asm/vpmu.h>

#include <public/pmu.h>

#include "watchdog.h"

#define TRIAL_MICROSECS 50

bool __read_mostly xenoprof_vpmu_booted;
nmi_callback_t *__read_mostly xenoprof_usual_nmi_callback;

/* Of the cores that have been asked.  All have been by the time of a start. */
static uint32_t first_core_kind;
static bool cores_differ;

static bool try_read(uint32_t msr, uint64_t *value)
{
#ifdef XENOPROF_TREE_RDMSR_BY_POINTER
    return !rdmsr_safe(msr, value);
#else
    return !rdmsr_safe(msr, *value);
#endif
}

static const struct pmu_vendor *find_vendor(void)
{
    if ( boot_cpu_data.x86_vendor & (X86_VENDOR_AMD | X86_VENDOR_HYGON) )
        return &xenoprof_pmu_amd;
    if ( boot_cpu_data.x86_vendor == X86_VENDOR_INTEL )
        return &xenoprof_pmu_intel;

    return NULL;
}

/* Take out the counters that firmware has switched on.  False on a fault. */
static bool find_free(const struct pmu_layout *layout, uint64_t *free)
{
    uint64_t control;
    unsigned int slot;

    *free = layout->slots;
    for ( slot = 0; slot < 64; slot++ )
    {
        bool fixed = slot >= FIRST_FIXED;

        if ( !(layout->slots & (1ul << slot)) )
            continue;
        if ( !try_read(fixed ? layout->fixed_control : select_msr(layout, slot),
                       &control) )
            return false;
        if ( control &
             (fixed ? fixed_field(slot, FIXED_OS | FIXED_USR) : EVTSEL_EN) )
            *free &= ~(1ul << slot);
    }

    return true;
}

/* Count cycles on a free counter for a moment, and return their rate or 0. */
static uint32_t trial_khz(const struct pmu_vendor *vendor,
                          const struct pmu_layout *layout, unsigned int slot)
{
    bool fixed = slot >= FIRST_FIXED;
    uint32_t control_msr =
        fixed ? layout->fixed_control : select_msr(layout, slot);
    uint64_t control, count, global = 0, before = 0, after = 0;
    s_time_t elapsed = 0;

    if ( !try_read(control_msr, &control) ||
         !try_read(counter_msr(layout, slot), &count) ||
         (layout->global_control &&
          !try_read(layout->global_control, &global)) )
        return 0;

    if ( !wrmsr_safe(counter_msr(layout, slot), 0) &&
         !wrmsr_safe(control_msr,
                     fixed ? (control & ~fixed_field(slot, FIXED_ALL)) |
                                 fixed_field(slot, FIXED_OS)
                           : vendor->cycles | EVTSEL_OS | EVTSEL_EN) &&
         !(layout->global_control &&
           wrmsr_safe(layout->global_control, global | (1ul << slot))) )
    {
        /* The clock is read outside the counter, so a stall reads as slow. */
        s_time_t began = NOW();

        rdmsrl(counter_msr(layout, slot), before);
        udelay(TRIAL_MICROSECS);
        rdmsrl(counter_msr(layout, slot), after);
        elapsed = NOW() - began;
    }

    if ( layout->global_control )
        wrmsr_safe(layout->global_control, global);
    wrmsr_safe(control_msr, control);
    wrmsr_safe(counter_msr(layout, slot), count);

    if ( after <= before || elapsed <= 0 )
        return 0;

    return max_t(uint64_t, (after - before) * MILLISECS(1) / elapsed, 1);
}

static void note_core_kind(uint32_t kind)
{
    uint32_t first = cmpxchg(&first_core_kind, 0, kind);

    if ( first && first != kind )
        ACCESS_ONCE(cores_differ) = true;
}

static bool can_count(const struct pmu_vendor *vendor,
                      const struct pmu_layout *layout, uint64_t code)
{
    if ( code & ~vendor->code_bits )
        return false;
    if ( ACCESS_ONCE(cores_differ) && !vendor->is_portable(code) )
        return false;

    return vendor->slots_for(layout, code);
}

/* Give each event a counter, those with the least choice first. */
static struct xenoprof_status assign(const struct pmu_vendor *vendor,
                                     const struct xenoprof_event *events,
                                     unsigned int nr_events, uint64_t free,
                                     struct pmu_plan *plan)
{
    unsigned int choice, i;

    for ( i = 0; i < nr_events; i++ )
    {
        if ( !can_count(vendor, &plan->layout, events[i].code) )
            return xenoprof_status(XENOPROF_ERR_EVENT, i);
        if ( events[i].period > MAX_PERIOD )
            return xenoprof_status(XENOPROF_ERR_PERIOD, i);
    }

    for ( choice = 1; choice <= hweight64(plan->layout.slots); choice++ )
        for ( i = 0; i < nr_events; i++ )
        {
            uint64_t able = vendor->slots_for(&plan->layout, events[i].code);
            uint64_t open = able & free & ~plan->slots;

            if ( hweight64(able) != choice )
                continue;
            if ( !open )
                return xenoprof_status(XENOPROF_ERR_EVENT_COUNT,
                                       hweight64(free & GENERAL_SLOTS));

            /* A fixed counter is of no use to any other event. */
            if ( open & ~GENERAL_SLOTS )
                open &= ~GENERAL_SLOTS;
            plan->slot[i] = ffs64(open) - 1;
            plan->slots |= 1ul << plan->slot[i];
        }

    return XENOPROF_SUCCESS;
}

struct xenoprof_status xenoprof_pmu_plan(const struct xenoprof_event *events,
                                         unsigned int nr_events,
                                         struct pmu_plan *plan,
                                         struct xenoprof_pmu *info)
{
    const struct pmu_vendor *vendor = find_vendor();
    unsigned int cpu = smp_processor_id(), slot;
    struct xenoprof_status status;
    uint64_t free, for_cycles, to_try;

    memset(plan, 0, sizeof(*plan));
    memset(info, 0, sizeof(*info));

    if ( xenoprof_vpmu_booted )
        return xenoprof_status(XENOPROF_ERR_PMU_VPMU, 0);
    if ( !vendor || !vendor->describe(&plan->layout) ||
         !find_free(&plan->layout, &free) )
        return xenoprof_status(XENOPROF_ERR_NO_PMU, cpu);

    note_core_kind(plan->layout.core_kind);

    /* One that is not running where we expect it cannot be kept going. */
    plan->has_watchdog = nmi_watchdog != NMI_NONE;
    if ( plan->has_watchdog && (free & (1ul << WATCHDOG_SLOT)) )
        return xenoprof_status(XENOPROF_ERR_PMU_WATCHDOG, 0);

    for_cycles =
        vendor->slots_for(&plan->layout, vendor->cycles) & GENERAL_SLOTS;
    if ( !for_cycles )
        return xenoprof_status(XENOPROF_ERR_NO_PMU, cpu);
    if ( !(for_cycles & free) )
        return xenoprof_status(XENOPROF_ERR_PMU_FIRMWARE, cpu);

    *info = (struct xenoprof_pmu){
        .vendor = vendor->id,
        .version = plan->layout.version,
        .nr_general = hweight64(free & GENERAL_SLOTS),
        .nr_fixed = hweight64(free & ~GENERAL_SLOTS),
        .max_period = MAX_PERIOD,
    };

    /* A dead PMU is the first thing to say.  With no events, try them all. */
    status = assign(vendor, events, nr_events, free, plan);
    to_try = for_cycles & free;
    if ( nr_events && !status.error )
        to_try = (plan->slots & (for_cycles | ~GENERAL_SLOTS)) ?: to_try;

    for ( slot = 0; slot < 64; slot++ )
    {
        uint32_t khz;

        if ( !(to_try & (1ul << slot)) )
            continue;
        khz = trial_khz(vendor, &plan->layout, slot);
        if ( !khz )
            return xenoprof_status(XENOPROF_ERR_PMU_DEAD, cpu);
        if ( slot < FIRST_FIXED )
            info->cycles_khz = max(info->cycles_khz, khz);
    }

    return status;
}

struct xenoprof_status arch_xenoprof_probe(const struct xenoprof_event *events,
                                           unsigned int nr_events,
                                           struct xenoprof_pmu *pmu)
{
    struct pmu_plan plan;

    return xenoprof_pmu_plan(events, nr_events, &plan, pmu);
}

/* x86 has no operation of its own. */
struct xenoprof_status arch_xenoprof_op(struct xenoprof_op *op,
                                        XEN_GUEST_HANDLE_PARAM(void) arg)
{
    return xenoprof_status(XENOPROF_ERR_UNSUPPORTED, 0);
}

void arch_xenoprof_identify(struct xenoprof_info *info)
{
    info->machine = XENOPROF_MACHINE_X86_64;
    info->cpu_family = boot_cpu_data.x86;
    info->flags |= XENOPROF_INFO_READS;
}

static int cf_check ignore_nmi(const struct cpu_user_regs *regs, int cpu)
{
    return 0;
}

void arch_xenoprof_init(void)
{
    xenoprof_vpmu_booted = vpmu_mode != XENPMU_MODE_OFF;
    first_core_kind = 0;
    cores_differ = false;

    /* It can be read only by setting it. */
    xenoprof_usual_nmi_callback = set_nmi_callback(ignore_nmi);
    set_nmi_callback(xenoprof_usual_nmi_callback);
}

#ifdef XENOPROF_TREE_NO_XSM_PROFILE
bool arch_xenoprof_xsm_allows(struct domain *currd, bool control)
{
    return !xsm_pmu_op(XSM_OTHER, currd,
                       control ? XENPMU_mode_set : XENPMU_init);
}
#endif
