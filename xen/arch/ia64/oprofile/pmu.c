/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on ia64: sampling on counter overflow, which freezes every counter
 * and raises a maskable interrupt.  All here runs with interrupts off.
 *
 * A counter is 64 bits wide: the PMD has the low ones, and we keep the rest.
 */

#include <xen/irq.h>
#include <xen/percpu.h>

#include "pmu.h"

#define MAX_JITTER (1ul << 30)

struct pmu_cpu {
    struct xenoprof_cpu *c; /* NULL unless this CPU is started */
    const struct pmu_model *model;
    bool live; /* not throttled */
    uint8_t counter[XENOPROF_MAX_EVENTS];
    uint64_t loaded[XENOPROF_MAX_EVENTS]; /* events from load to sample */
    uint64_t upper[XENOPROF_MAX_EVENTS];
    struct pmu_registers found;
};

static DEFINE_PER_CPU(struct pmu_cpu, pmu_cpu);

static const struct xenoprof_session *const session = &xenoprof_session;

#define for_each_event(i) \
    for ( (i) = 0; (i) < session->config.nr_events; (i)++ )

/* Wider than asked: VT-i kernels share level 0, so software filters too. */
static uint64_t privilege_levels(const struct xenoprof_event *event)
{
    uint64_t levels = 0;

    if ( event->modes & (1u << XENOPROF_MODE_USER) )
        levels |= PMC_PLM_USER;
    if ( event->modes & (1u << XENOPROF_MODE_KERNEL) )
        levels |= PMC_PLM_KERNEL | PMC_PLM_XEN;
    if ( event->modes & (1u << XENOPROF_MODE_XEN) )
        levels |= PMC_PLM_XEN;

    return levels;
}

/* The jitter keeps samples out of step with loops and timers. */
static void load(struct pmu_cpu *p, unsigned int i)
{
    uint64_t period = session->events[i].period;
    uint64_t spread = min_t(uint64_t, period / 16, MAX_JITTER);

    p->loaded[i] = period - spread + xenoprof_random(p->c, 2 * spread + 1);
    p->upper[i] = -p->loaded[i] & ~counter_mask(p->model);
    xenoprof_write_pmd(p->counter[i], -p->loaded[i] & counter_mask(p->model));
}

/* Freeze, carry each overflow into the upper bits, and say whether any came. */
static bool freeze(struct pmu_cpu *p)
{
    uint64_t status = xenoprof_read_pmc(0);
    bool overflowed = false;
    unsigned int i;

    xenoprof_write_pmc(0, PMC0_FREEZE);
    for_each_event ( i )
        if ( status & (1ul << p->counter[i]) )
        {
            p->upper[i] += counter_mask(p->model) + 1;
            overflowed = true;
        }

    return overflowed;
}

/* While frozen.  Events since the load: p->loaded[i] or more once it is due. */
static uint64_t progress(const struct pmu_cpu *p, unsigned int i)
{
    return p->upper[i] + p->loaded[i] +
           (xenoprof_read_pmd(p->counter[i]) & counter_mask(p->model));
}

static void halt_counters(struct pmu_cpu *p)
{
    unsigned int i;

    if ( !p->live )
        return;

    freeze(p);
    for_each_event ( i )
        p->c->counted[i] += progress(p, i);
    p->live = false;
}

void xenoprof_pmu_interrupt(const struct cpu_user_regs *regs)
{
    struct pmu_cpu *p = &this_cpu(pmu_cpu);
    s_time_t now = NOW();
    bool overflowed;
    unsigned int i;

    /* One that was pending at the stop, or while throttled, thaws nothing. */
    if ( !p->live )
        return;

    overflowed = freeze(p);
    for_each_event ( i )
    {
        uint64_t counted = progress(p, i);

        if ( counted < p->loaded[i] )
            continue;
        p->c->counted[i] += counted;
        xenoprof_take_sample(p->c, regs, i, now);
        load(p, i);
    }

    if ( overflowed && xenoprof_charge(p->c, now) )
        halt_counters(p);
    else
        xenoprof_write_pmc(0, 0);
}

/* So no guest can hide by clearing pp, and one made mid-run counts too. */
void xenoprof_pmu_resume_guest(struct cpu_user_regs *regs)
{
    if ( !xenoprof_pmu_in_use() )
        return;

    regs->cr_ipsr |= PSR_PP | PSR_SP;
    if ( !(xenoprof_read_dcr() & DCR_PP) )
        xenoprof_write_dcr(xenoprof_read_dcr() | DCR_PP);
}

bool xenoprof_pmu_in_use(void)
{
    return this_cpu(pmu_cpu).c;
}

/* The return from an IPI would undo a change to the psr alone. */
static void set_interrupted_pp(bool on)
{
    struct cpu_user_regs *regs = get_irq_regs();

    if ( regs )
        regs->cr_ipsr = (regs->cr_ipsr & ~PSR_PP) | (on ? PSR_PP : 0);
}

static s_time_t cf_check pmu_tend(struct xenoprof_cpu *c, s_time_t now)
{
    struct pmu_cpu *p = &this_cpu(pmu_cpu);
    unsigned int i;

    if ( !p->live )
    {
        for_each_event ( i )
            load(p, i);
        p->live = true;
        xenoprof_write_pmc(0, 0);
    }

    return now + XENOPROF_WINDOW;
}

/* The first call of pmu_tend() sets the counters going. */
static struct xenoprof_status cf_check pmu_start(struct xenoprof_cpu *c)
{
    struct pmu_cpu *p = &this_cpu(pmu_cpu);
    struct xenoprof_status status = xenoprof_pmu_plan(
        session->events, session->config.nr_events, p->counter, &c->pmu);
    unsigned int i;

    if ( status.error )
        return status;

    p->c = c;
    p->model = xenoprof_pmu_model();
    xenoprof_pmu_take(p->model, &p->found);
    xenoprof_write_pmv(PMV_VECTOR);
    set_interrupted_pp(true);

    for_each_event ( i )
        xenoprof_write_pmc(p->counter[i],
                           resting_pmc(p->model, p->counter[i]) |
                               pmc_code_bits(session->events[i].code) |
                               privilege_levels(&session->events[i]) |
                               PMC_INTERRUPT | PMC_PRIVILEGED);

    return XENOPROF_SUCCESS;
}

static void cf_check pmu_stop(struct xenoprof_cpu *c)
{
    struct pmu_cpu *p = &this_cpu(pmu_cpu);

    halt_counters(p);
    xenoprof_pmu_return(p->model, &p->found);
    set_interrupted_pp(p->found.psr & PSR_PP);
    p->c = NULL;
}

/* The vector is always ours, so there is nothing to reserve. */
const struct xenoprof_source arch_xenoprof_pmu_source = {
    .start = pmu_start,
    .stop = pmu_stop,
    .tend = pmu_tend,
};

/* Each start reads all that it needs from the CPU. */
void arch_xenoprof_init(void) {}
