/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: each CPU's pacing, so that no setting can hang the host.
 *
 * Sampling draws on a ration of interrupts and of time.  Only a timer softirq
 * refills it, so a CPU that makes no progress soon stops sampling; and a CPU
 * that has run out rests for a whole window.
 */

#include <xen/xenoprof_core.h>

#define RATION_INTERRUPTS 2500
#define RATION_NS         (XENOPROF_WINDOW / 4)

/* Return true if the source must now fall silent until it is next tended. */
bool xenoprof_charge(struct xenoprof_cpu *c, s_time_t began)
{
    s_time_t now = NOW();

    c->capturing_ns += now - began;
    c->interrupt_ns += now - began;
    if ( ++c->nr_interrupts <= RATION_INTERRUPTS &&
         c->interrupt_ns + c->softirq_ns <= RATION_NS )
        return false;

    if ( !c->throttled_at )
        c->throttled_at = now;

    return true;
}

/* A xorshift generator: for spreading samples, not for secrets. */
uint32_t xenoprof_random(struct xenoprof_cpu *c, uint32_t below)
{
    c->random ^= c->random << 13;
    c->random ^= c->random >> 17;
    c->random ^= c->random << 5;

    return ((uint64_t)c->random * below) >> 32;
}

/* The jitter keeps a counter's samples out of step with loops and timers. */
uint64_t xenoprof_next_period(struct xenoprof_cpu *c, unsigned int event)
{
    uint64_t period = xenoprof_session.events[event].period;
    uint64_t spread = period / 16;

    return period - spread + xenoprof_random(c, 2 * spread + 1);
}

static void refill(struct xenoprof_cpu *c, s_time_t now)
{
    c->nr_interrupts = 0;
    c->interrupt_ns = c->softirq_ns = 0;
    c->refill_at = now + XENOPROF_WINDOW;
}

static void end_throttling(struct xenoprof_cpu *c, s_time_t now)
{
    if ( c->throttled_at && now > c->throttled_at )
        c->throttled_ns += now - c->throttled_at;
    c->throttled_at = 0;
}

static s_time_t tend(struct xenoprof_cpu *c, s_time_t now)
{
    s_time_t throttled_at = ACCESS_ONCE(c->throttled_at);

    if ( throttled_at && now < throttled_at + XENOPROF_WINDOW )
        return throttled_at + XENOPROF_WINDOW;

    if ( throttled_at || now >= c->refill_at )
        refill(c, now);
    if ( throttled_at )
        end_throttling(c, now);

    return xenoprof_session.source->tend(c, now);
}

/* Timer softirq.  Interrupts go off to keep out the stop IPI and the tick. */
static void cf_check timer_expired(void *data)
{
    struct xenoprof_cpu *c = data;

    local_irq_disable();
    if ( c->tending )
    {
        s_time_t began = NOW();

        set_timer(&c->timer, tend(c, began));
        c->tending_ns += NOW() - began;
    }
    local_irq_enable();
}

/* Interrupts off.  The caller kills c->timer after xenoprof_tending_stop(). */
void xenoprof_tending_start(struct xenoprof_cpu *c)
{
    c->tending = true;
    init_timer(&c->timer, timer_expired, c, c->id);
    refill(c, NOW());
    set_timer(&c->timer, tend(c, NOW()));
}

void xenoprof_tending_stop(struct xenoprof_cpu *c)
{
    c->tending = false;
    end_throttling(c, NOW());
}
