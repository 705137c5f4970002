/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: sampling without a PMU.
 *
 * A timer's callback runs when the interrupt frame is gone, so the CPU's timer
 * serves only to make the interrupt happen, and the sample is taken there.
 *
 * Time is cut into slots of one period, with one tick in each.  The tick's
 * phase within its slot is a random walk: it keeps step with no guest's timer,
 * and yet the number of ticks is exact.
 */

#include <xen/xenoprof_core.h>

bool __read_mostly xenoprof_timer_on;

/* An array, since a live patch cannot have per-CPU data. */
static struct xenoprof_cpu *__read_mostly ticking[NR_CPUS];

static s_time_t period(void)
{
    return xenoprof_session.events[0].period;
}

static s_time_t deadline(const struct xenoprof_cpu *c)
{
    return c->slot + c->phase;
}

static void next_slot(struct xenoprof_cpu *c)
{
    s_time_t phase = c->phase + xenoprof_random(c, period()) - period() / 2;

    /* Reflecting at the ends keeps every phase equally likely. */
    if ( phase < 0 )
        phase = -phase - 1;
    else if ( phase >= period() )
        phase = 2 * period() - phase - 1;

    c->phase = phase;
    c->slot += period();
}

static void miss_overdue(struct xenoprof_cpu *c, s_time_t now)
{
    while ( deadline(c) <= now )
    {
        s_time_t whole_slots = (now - deadline(c)) / period();

        c->missed += whole_slots + 1;
        c->slot += whole_slots * period();
        next_slot(c);
    }
}

static void take_tick(struct xenoprof_cpu *c, const struct cpu_user_regs *regs,
                      s_time_t now)
{
    xenoprof_take_sample(c, regs, 0, now);
    next_slot(c);
    miss_overdue(c, now);
}

/*
 * Xen keeps its timers' interrupts some way apart, so the hardware may have
 * been set for later than our deadline.  That is no delay of the interrupt's.
 */
static uint16_t delay_of(const struct xenoprof_cpu *c, s_time_t now)
{
    s_time_t due = deadline(c), programmed = this_cpu(timer_deadline);

    /* One that is still to come was set while this interrupt was held off. */
    if ( programmed <= now )
        due = max(due, programmed);
    if ( now <= due )
        return 0;

    return min_t(s_time_t, (now - due) / XENOPROF_DELAY_UNIT_NS, UINT16_MAX);
}

/* The timer interrupt, which fires for all of Xen's timers. */
void xenoprof_timer_tick(const struct cpu_user_regs *regs)
{
    struct xenoprof_cpu *c = ticking[smp_processor_id()];
    s_time_t now;

    if ( !c || c->throttled_at )
        return;

    /* The hardware may fire a little before Xen's clock says so. */
    now = NOW();
    if ( now + min(period() / 32, MICROSECS(20)) < deadline(c) )
        return;

    c->delay = delay_of(c, now);
    take_tick(c, regs, now);
    c->delay = 0;
    xenoprof_charge(c, now);
}

static s_time_t cf_check timer_tend(struct xenoprof_cpu *c, s_time_t now)
{
    /* In deep idle a broadcast wakes the CPU, not its own timer interrupt. */
    if ( deadline(c) <= now && now - deadline(c) < period() &&
         is_idle_vcpu(current) )
        take_tick(c, NULL, now);

    miss_overdue(c, now);

    return deadline(c);
}

static struct xenoprof_status cf_check timer_start(struct xenoprof_cpu *c)
{
    c->slot = NOW();
    c->phase = xenoprof_random(c, period());
    ticking[c->id] = c;

    return XENOPROF_SUCCESS;
}

static void cf_check timer_stop(struct xenoprof_cpu *c)
{
    ticking[c->id] = NULL;
    miss_overdue(c, NOW());
}

static struct xenoprof_status cf_check timer_reserve(void)
{
    ACCESS_ONCE(xenoprof_timer_on) = true;

    return XENOPROF_SUCCESS;
}

static void cf_check timer_release(void)
{
    ACCESS_ONCE(xenoprof_timer_on) = false;
}

const struct xenoprof_source xenoprof_timer_source = {
    .reserve = timer_reserve,
    .release = timer_release,
    .start = timer_start,
    .stop = timer_stop,
    .tend = timer_tend,
};
