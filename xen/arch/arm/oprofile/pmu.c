/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on Arm: sampling on counter overflow, which is an ordinary
 * interrupt. Each CPU's state is touched only by that CPU, with interrupts off.
 */

#include "pmu.h"

struct pmu_cpu {
    struct xenoprof_cpu *c; /* NULL unless it holds counters */
    bool live;
    struct pmu_plan plan;
    struct pmu_found found;
    uint32_t muted; /* others' counters, whose interrupts we have turned off */
    uint32_t loaded[XENOPROF_MAX_EVENTS]; /* events from load to overflow */
} __cacheline_aligned;

static struct pmu_cpu pmu_cpus[NR_CPUS];

static const struct xenoprof_session *const session = &xenoprof_session;

/* Written under xenoprof_lock. */
bool __read_mostly xenoprof_counters_on;
static bool any_vpmu;

#define for_each_event(i) \
    for ( (i) = 0; (i) < session->config.nr_events; (i)++ )

static bool has_vpmu(const struct domain *d)
{
    return d->options & XEN_DOMCTL_CDF_vpmu;
}

static uint64_t type_of(const struct xenoprof_event *event, unsigned int slot)
{
    return (slot == CYCLE_SLOT ? 0 : event->code) |
           (event->modes & (1u << XENOPROF_MODE_USER) ? 0 : TYPE_NO_EL0) |
           (event->modes & (1u << XENOPROF_MODE_KERNEL) ? 0 : TYPE_NO_EL1) |
           (event->modes & (1u << XENOPROF_MODE_XEN) ? TYPE_EL2 : 0);
}

static void set_counting(const struct pmu_cpu *p, bool on)
{
    if ( on )
        WRITE_SYSREG(p->plan.slots, PMCNTENSET_EL0);
    else
        WRITE_SYSREG(p->plan.slots, PMCNTENCLR_EL0);
    isb();
}

/* An event counter overflows at 32 bits, though it may have more. */
static void load(struct pmu_cpu *p, unsigned int i)
{
    uint64_t count;

    p->loaded[i] = xenoprof_next_period(p->c, i);
    count = -(uint64_t)p->loaded[i];
    xenoprof_pmu_write(p->plan.slot[i],
                       p->plan.slot[i] == CYCLE_SLOT ? count : (uint32_t)count);
}

/* The sum wraps at 32 bits, as the counter has if it overflowed. */
static void add_progress(struct pmu_cpu *p, unsigned int i)
{
    uint32_t count = xenoprof_pmu_read(p->plan.slot[i]);

    p->c->counted[i] += count + p->loaded[i];
}

static void run_counters(struct pmu_cpu *p)
{
    unsigned int i;

    for_each_event ( i )
    {
        xenoprof_pmu_set_type(p->plan.slot[i],
                              type_of(&session->events[i], p->plan.slot[i]));
        load(p, i);
    }

    p->live = true;
    WRITE_SYSREG(p->plan.slots, PMINTENSET_EL1);
    set_counting(p, true);
}

static void halt_counters(struct pmu_cpu *p)
{
    unsigned int i;

    if ( !p->live )
        return;

    p->live = false;
    set_counting(p, false);
    for_each_event ( i )
        add_progress(p, i);
    WRITE_SYSREG(p->plan.slots, PMOVSCLR_EL0);
    isb();
}

/*
 * All counters share the line, which stays raised while any has its flag set.
 * Xen gives a guest no such interrupt, so that loses nothing but the enable.
 */
static void mute_others(struct pmu_cpu *p, uint32_t overflowed)
{
    uint32_t others = overflowed & READ_SYSREG(PMINTENSET_EL1) & ~p->plan.slots;

    WRITE_SYSREG(others, PMINTENCLR_EL1);
    p->muted |= others;
}

void xenoprof_pmu_overflow(const struct cpu_user_regs *regs)
{
    struct pmu_cpu *p = &pmu_cpus[smp_processor_id()];
    s_time_t now = NOW();
    uint32_t overflowed;
    unsigned int i;

    if ( !p->c )
        return;

    set_counting(p, false);
    overflowed = READ_SYSREG(PMOVSSET_EL0);
    mute_others(p, overflowed);
    overflowed &= p->plan.slots;
    WRITE_SYSREG(overflowed, PMOVSCLR_EL0);

    for_each_event ( i )
    {
        if ( !(overflowed & (1u << p->plan.slot[i])) )
            continue;
        add_progress(p, i);
        xenoprof_take_sample(p->c, regs, i, now);
        load(p, i);
    }

    if ( overflowed && xenoprof_charge(p->c, now) )
        halt_counters(p);
    set_counting(p, p->live);
}

static s_time_t pmu_tend(struct xenoprof_cpu *c, s_time_t now)
{
    struct pmu_cpu *p = &pmu_cpus[c->id];

    if ( p->c && !p->live && !c->throttled_at )
        run_counters(p);

    return now + XENOPROF_WINDOW;
}

/* The next call of pmu_tend() sets the counters going. */
static struct xenoprof_status take_counters(struct xenoprof_cpu *c,
                                            bool for_guests)
{
    struct pmu_cpu *p = &pmu_cpus[c->id];
    struct xenoprof_status status =
        xenoprof_pmu_plan(session->events, session->config.nr_events,
                          for_guests, &p->plan, &c->pmu);

    /* They fitted when they were configured. */
    if ( for_guests && status.error == XENOPROF_ERR_EVENT_COUNT )
        return xenoprof_status(XENOPROF_ERR_PMU_VPMU, status.detail);
    if ( status.error )
        return status;
    if ( !xenoprof_pmu_open_irq() )
        return xenoprof_status(XENOPROF_ERR_PMU_IRQ, c->id);

    xenoprof_pmu_take(&p->plan, &p->found);
    p->muted = 0;
    p->c = c;

    return XENOPROF_SUCCESS;
}

static struct xenoprof_status pmu_start(struct xenoprof_cpu *c)
{
    return take_counters(c, any_vpmu || has_vpmu(current->domain));
}

static void pmu_stop(struct xenoprof_cpu *c)
{
    struct pmu_cpu *p = &pmu_cpus[c->id];

    if ( !p->c )
        return;

    halt_counters(p);
    xenoprof_pmu_close_irq();
    xenoprof_pmu_give_back(&p->plan, &p->found);
    WRITE_SYSREG(p->muted, PMINTENSET_EL1);
    p->c = NULL;
}

/*
 * The context switch has just rewritten MDCR_EL2.  A guest with vpmu may have
 * been made since the start: then we move to counters that it cannot reach.
 */
void xenoprof_switch_counters(const struct vcpu *next)
{
    struct pmu_cpu *p = &pmu_cpus[smp_processor_id()];
    struct xenoprof_cpu *c = p->c;

    if ( !c )
        return;

    if ( !p->plan.is_whole || !has_vpmu(next->domain) )
    {
        xenoprof_pmu_split(&p->plan);
        return;
    }

    pmu_stop(c);
    write_atomic(&c->status.error, take_counters(c, true).error);
    pmu_tend(c, NOW());
}

static struct xenoprof_status pmu_reserve(void)
{
    const struct domain *d;

    any_vpmu = false;
    rcu_read_lock(&domlist_read_lock);
    for_each_domain ( d )
        any_vpmu |= has_vpmu(d) && !d->is_dying;
    rcu_read_unlock(&domlist_read_lock);

    ACCESS_ONCE(xenoprof_counters_on) = true;

    return XENOPROF_SUCCESS;
}

static void pmu_release(void)
{
    ACCESS_ONCE(xenoprof_counters_on) = false;
}

const struct xenoprof_source arch_xenoprof_pmu_source = {
    .reserve = pmu_reserve,
    .release = pmu_release,
    .start = pmu_start,
    .stop = pmu_stop,
    .tend = pmu_tend,
};
