/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on x86: sampling on counter overflow, which arrives as an NMI.
 *
 * Each CPU's state is touched only by that CPU.  The NMI uses the registers
 * only while .live is set, and all other code only while it is clear.
 */

#include <xen/delay.h>
#include <xen/sched.h>

#include <asm/apic.h>
#include <asm/io.h>
#include <asm/msr.h>
#include <asm/nmi.h>

#include "watchdog.h"

#ifdef XENOPROF_TREE_ASM_IRQ_VECTORS
#include <asm/irq-vectors.h>
#else
#include <irq_vectors.h>
#endif

/* In .late_nmis: the count has been raised since the CPU was last tended. */
#define LATE_FRESH (1u << 31)

#define NMI_REASON_PORT   0x61
#define NMI_REASON_ERRORS 0xc0

struct pmu_cpu {
    struct xenoprof_cpu *c;
    bool live;
    unsigned int late_nmis; /* so many without an overflow may still be ours */
    uint64_t nr_nmis, stuck_at;
    struct pmu_plan plan;
    struct watchdog watchdog;
    uint64_t loaded[XENOPROF_MAX_EVENTS]; /* events from load to overflow */

    /* As found. */
    uint64_t selects[XENOPROF_MAX_EVENTS], counters[XENOPROF_MAX_EVENTS];
    uint64_t fixed_control, global_control;
    uint32_t lvtpc;
} __cacheline_aligned;

/* An array, since a live patch cannot have per-CPU data. */
static struct pmu_cpu pmu_cpus[NR_CPUS];

static const struct xenoprof_session *const session = &xenoprof_session;

/* Written under xenoprof_lock. */
static bool reserved;
static unsigned int nr_pauses;

#define for_each_event(i) \
    for ( (i) = 0; (i) < session->config.nr_events; (i)++ )

/* Wider than asked: 64-bit PV kernels use ring 3, so software filters too. */
static bool counts_ring3(const struct xenoprof_event *event)
{
    return event->modes & ~(1u << XENOPROF_MODE_XEN);
}

static bool counts_ring0(const struct xenoprof_event *event)
{
    return event->modes & ~(1u << XENOPROF_MODE_USER);
}

static uint64_t select_value(const struct xenoprof_event *event)
{
    return event->code | EVTSEL_INT | (counts_ring3(event) ? EVTSEL_USR : 0) |
           (counts_ring0(event) ? EVTSEL_OS : 0);
}

static void write_selects(const struct pmu_cpu *p, uint64_t enable)
{
    unsigned int i;

    for_each_event ( i )
        if ( p->plan.slot[i] < FIRST_FIXED )
            wrmsrl(select_msr(&p->plan.layout, p->plan.slot[i]),
                   select_value(&session->events[i]) | enable);
}

/* Firmware's counters go on counting either way. */
static void set_counting(const struct pmu_cpu *p, bool on)
{
    if ( p->plan.layout.global_control )
        wrmsrl(p->plan.layout.global_control,
               (p->global_control & ~p->plan.slots) | (on ? p->plan.slots : 0));
    else
        write_selects(p, on ? EVTSEL_EN : 0);
}

static void clear_status(const struct pmu_cpu *p, uint64_t slots)
{
    if ( p->plan.layout.global_clear )
        wrmsrl(p->plan.layout.global_clear, slots);
}

static void load(struct pmu_cpu *p, unsigned int i)
{
    const struct pmu_layout *layout = &p->plan.layout;

    p->loaded[i] = xenoprof_next_period(p->c, i);
    wrmsrl(counter_msr(layout, p->plan.slot[i]),
           -p->loaded[i] & counter_mask(layout, p->plan.slot[i]));
}

/* Events since the load: p->loaded[i] or more once it has overflowed. */
static uint64_t progress(const struct pmu_cpu *p, unsigned int i)
{
    uint64_t value;

    rdmsrl(counter_msr(&p->plan.layout, p->plan.slot[i]), value);

    return (value + p->loaded[i]) &
           counter_mask(&p->plan.layout, p->plan.slot[i]);
}

/* For overflows that were dealt with before their own NMIs came. */
static void expect_late_nmis(struct pmu_cpu *p, unsigned int count)
{
    ACCESS_ONCE(p->late_nmis) =
        max(count, p->late_nmis & ~LATE_FRESH) | LATE_FRESH;
}

/* NMIs merge, so some never come.  By progress, since a CPU can be stalled. */
static void age_late_nmis(struct pmu_cpu *p)
{
    unsigned int old = ACCESS_ONCE(p->late_nmis);

    (void)cmpxchg(&p->late_nmis, old, old & LATE_FRESH ? old & ~LATE_FRESH : 0);
}

/* Program every register from scratch, since a host sleep clears them. */
static void run_counters(struct pmu_cpu *p)
{
    const struct pmu_layout *layout = &p->plan.layout;
    uint64_t fixed = p->fixed_control;
    unsigned int i;

    set_counting(p, false);
    if ( layout->global_control )
        write_selects(p, EVTSEL_EN);

    for_each_event ( i )
    {
        const struct xenoprof_event *event = &session->events[i];
        unsigned int slot = p->plan.slot[i];

        load(p, i);
        if ( slot >= FIRST_FIXED )
            fixed =
                (fixed & ~fixed_field(slot, FIXED_ALL)) |
                fixed_field(slot, FIXED_INT |
                                      (counts_ring3(event) ? FIXED_USR : 0) |
                                      (counts_ring0(event) ? FIXED_OS : 0));
    }
    if ( p->plan.slots & ~GENERAL_SLOTS )
        wrmsrl(layout->fixed_control, fixed);

    clear_status(p, p->plan.slots);
    apic_write(APIC_LVTPC, APIC_DM_NMI);

    /* An NMI may throttle between two selects, and leave the rest to go on. */
    ACCESS_ONCE(p->live) = true;
    set_counting(p, true);
    if ( !ACCESS_ONCE(p->live) )
        set_counting(p, false);
}

/* Also in the NMI, to throttle.  The watchdog needs the APIC's entry open. */
static void halt_counters(struct pmu_cpu *p)
{
    unsigned int i;

    /* One may be latched, and each counter can overflow once more. */
    expect_late_nmis(p, session->config.nr_events + 1);
    if ( !xchg(&p->live, false) )
        return;

    if ( !p->watchdog.msr )
        apic_write(APIC_LVTPC, APIC_DM_NMI | APIC_LVT_MASKED);
    set_counting(p, false);
    for_each_event ( i )
        p->c->counted[i] += progress(p, i);
    clear_status(p, p->plan.slots);
}

/* Intel masks the APIC's entry on each overflow, and drops what comes then. */
static void reopen_entry(void)
{
    apic_write(APIC_LVTPC, APIC_DM_NMI);
}

static unsigned int handle_overflows(struct pmu_cpu *p,
                                     const struct cpu_user_regs *regs,
                                     s_time_t now)
{
    unsigned int i, handled = 0;

    set_counting(p, false);

    for_each_event ( i )
    {
        uint64_t counted = progress(p, i);

        if ( counted < p->loaded[i] )
            continue;
        p->c->counted[i] += counted;
        xenoprof_take_sample(p->c, regs, i, now);
        load(p, i);
        handled++;
    }

    if ( handled )
    {
        p->nr_nmis++;
        clear_status(p, p->plan.slots);
        reopen_entry();
    }

    if ( handled && xenoprof_charge(p->c, now) )
        halt_counters(p);
    else
        set_counting(p, true);

    return handled;
}

static bool claim_late_nmi(struct pmu_cpu *p, unsigned int cpu)
{
    if ( !(p->late_nmis & ~LATE_FRESH) ||
         (cpu == nmi_cpu && (inb(NMI_REASON_PORT) & NMI_REASON_ERRORS)) )
        return false;

    p->late_nmis--;

    return true;
}

static int cf_check overflow_nmi(const struct cpu_user_regs *regs, int cpu)
{
    struct pmu_cpu *p = &pmu_cpus[cpu];
    unsigned int handled;
    bool for_watchdog;

    /* Before any counter is read, or an overflow could be dropped unseen. */
    if ( p->watchdog.msr )
        reopen_entry();

    handled = ACCESS_ONCE(p->live) ? handle_overflows(p, regs, NOW()) : 0;
    for_watchdog = watchdog_is_due(&p->watchdog);

    if ( !handled )
        return !for_watchdog && claim_late_nmi(p, cpu);

    if ( handled + for_watchdog > 1 )
        expect_late_nmis(p, handled + for_watchdog - 1);

    /* Only a return to a guest is sure to look for the softirq. */
    if ( !guest_mode(regs) )
    {
        send_IPI_self(EVENT_CHECK_VECTOR);
        apic_wait_icr_idle();
    }

    return !for_watchdog;
}

/*
 * Live patching borrows the NMI callback, and may swallow an overflow.  A
 * counter then stays past zero, with no NMI to reload it.
 */
static bool is_stuck(struct pmu_cpu *p)
{
    uint64_t nr_nmis = ACCESS_ONCE(p->nr_nmis);
    bool quiet = nr_nmis == p->stuck_at;
    unsigned int i;

    p->stuck_at = nr_nmis;
    for_each_event ( i )
        if ( quiet && progress(p, i) >= p->loaded[i] )
            return nr_nmis == ACCESS_ONCE(p->nr_nmis);

    return false;
}

static void run_if_allowed(struct pmu_cpu *p)
{
    if ( !ACCESS_ONCE(p->live) && !ACCESS_ONCE(p->c->throttled_at) &&
         !ACCESS_ONCE(nr_pauses) )
        run_counters(p);
}

static s_time_t cf_check pmu_tend(struct xenoprof_cpu *c, s_time_t now)
{
    struct pmu_cpu *p = &pmu_cpus[c->id];

    age_late_nmis(p);
    if ( ACCESS_ONCE(p->live) && is_stuck(p) )
        halt_counters(p);
    run_if_allowed(p);

    return now + XENOPROF_WINDOW;
}

/* The first call of pmu_tend() sets the counters going. */
static struct xenoprof_status cf_check pmu_start(struct xenoprof_cpu *c)
{
    struct pmu_cpu *p = &pmu_cpus[c->id];
    const struct pmu_layout *layout = &p->plan.layout;
    struct xenoprof_status status = xenoprof_pmu_plan(
        session->events, session->config.nr_events, &p->plan, &c->pmu);
    unsigned int i;

    if ( status.error )
        return status;

    p->c = c;
    p->late_nmis = 0;
    watchdog_locate(&p->watchdog, &p->plan);
    p->lvtpc = p->watchdog.msr ? APIC_DM_NMI : apic_read(APIC_LVTPC);
    if ( layout->global_control )
        rdmsrl(layout->global_control, p->global_control);
    if ( p->plan.slots & ~GENERAL_SLOTS )
        rdmsrl(layout->fixed_control, p->fixed_control);

    for_each_event ( i )
    {
        rdmsrl(counter_msr(layout, p->plan.slot[i]), p->counters[i]);
        if ( p->plan.slot[i] < FIRST_FIXED )
            rdmsrl(select_msr(layout, p->plan.slot[i]), p->selects[i]);
    }

    return XENOPROF_SUCCESS;
}

static void cf_check pmu_stop(struct xenoprof_cpu *c)
{
    struct pmu_cpu *p = &pmu_cpus[c->id];
    const struct pmu_layout *layout = &p->plan.layout;
    unsigned int i;

    halt_counters(p);

    /* Restoring a vector of 0 in fixed mode would raise an APIC error. */
    if ( !(p->lvtpc & (APIC_DM_NMI | APIC_VECTOR_MASK)) )
        p->lvtpc = APIC_DM_NMI | APIC_LVT_MASKED;
    apic_write(APIC_LVTPC, p->lvtpc);

    for_each_event ( i )
    {
        if ( p->plan.slot[i] < FIRST_FIXED )
            wrmsrl(select_msr(layout, p->plan.slot[i]), p->selects[i]);
        wrmsrl(counter_msr(layout, p->plan.slot[i]), p->counters[i]);
    }
    if ( p->plan.slots & ~GENERAL_SLOTS )
        wrmsrl(layout->fixed_control, p->fixed_control);
    if ( layout->global_control )
        wrmsrl(layout->global_control, p->global_control);
    p->c = NULL;
}

/* An NMI that is on its way must still find us: an unknown one is fatal. */
static void await_late_nmis(void)
{
    udelay(200);
}

static struct xenoprof_status cf_check pmu_reserve(void)
{
    nmi_callback_t *found = set_nmi_callback(overflow_nmi);

    /*
     * The live patcher borrows the callback before the other CPUs have stopped,
     * and puts back what it found.  That is ours if a release came meanwhile.
     */
    if ( found != xenoprof_usual_nmi_callback && found != overflow_nmi )
    {
        set_nmi_callback(found);
        return xenoprof_status(XENOPROF_ERR_NMI_HELD, 0);
    }

    reserved = true;

    return XENOPROF_SUCCESS;
}

static void cf_check pmu_release(void)
{
    await_late_nmis();
    set_nmi_callback(xenoprof_usual_nmi_callback);
    reserved = false;
}

/* IPI */
static void cf_check follow_pauses(void *unused)
{
    struct pmu_cpu *p = &pmu_cpus[smp_processor_id()];

    if ( !p->c )
        return;

    if ( nr_pauses )
        halt_counters(p);
    else
        run_if_allowed(p);
}

void xenoprof_pause_counters(void)
{
    spin_lock(&xenoprof_lock);
    nr_pauses++;
    if ( reserved )
    {
        on_selected_cpus(&cpu_online_map, follow_pauses, NULL, 1);
        await_late_nmis();
    }
    spin_unlock(&xenoprof_lock);
}

void xenoprof_resume_counters(void)
{
    spin_lock(&xenoprof_lock);
    nr_pauses--;
    if ( reserved )
        on_selected_cpus(&cpu_online_map, follow_pauses, NULL, 1);
    spin_unlock(&xenoprof_lock);
}

const struct xenoprof_source arch_xenoprof_pmu_source = {
    .reserve = pmu_reserve,
    .release = pmu_release,
    .start = pmu_start,
    .stop = pmu_stop,
    .tend = pmu_tend,
};
