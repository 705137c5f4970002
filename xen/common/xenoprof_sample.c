/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof: the way of a sample, from interrupt to staging to ring.
 *
 * The sample softirq may run inside a long hypercall, with any lock held.
 * The stack softirq runs only on the way out of Xen, before the scheduler,
 * and so is the one that may read the guest's memory.
 */

#include <xen/event.h>
#include <xen/xenoprof_core.h>

#define LARGE_PART 1024 /* bytes */

/* How much of a ring is in use, in eighths. */
#define FILLING     6
#define NEARLY_FULL 7

static const struct xenoprof_session *const session = &xenoprof_session;

/* Static, since a softirq may still be pending when the session has gone. */
static struct {
    spinlock_t lock;
} __cacheline_aligned drains[NR_CPUS];

/* One sample on its way to the rings. */
struct delivery {
    struct xenoprof_sample sample;
    const uint64_t *frames;
    const void *findings, *guest_state;
    unsigned int findings_size, guest_size;
};

static bool may_read(const struct xenoprof_capture *cap,
                     union xenoprof_policy policy)
{
    return policy.role != XENOPROF_ROLE_UNLISTED &&
           !(cap->flags & XENOPROF_SAMPLE_NO_ADDRESS);
}

static bool wants_stack(union xenoprof_policy policy)
{
    return session->config.depth && (policy.flags & XENOPROF_DOMAIN_STACKS);
}

static bool wants_guest_memory(const struct xenoprof_capture *cap)
{
    union xenoprof_policy policy = xenoprof_policy(cap->domid);

    return (policy.has_reads || wants_stack(policy)) && may_read(cap, policy);
}

/* regs is NULL for an idle CPU that was woken without an interrupt frame. */
void xenoprof_take_sample(struct xenoprof_cpu *c,
                          const struct cpu_user_regs *regs, unsigned int event,
                          s_time_t now)
{
    const struct vcpu *curr = current;
    unsigned int head = c->staged_head;
    unsigned int waiting = head - read_atomic(&c->staged_tail);
    /* The slot at the head is always free, even when it cannot be kept. */
    struct xenoprof_capture *cap = &c->staged[head % XENOPROF_STAGING];

    cap->time = now;
    cap->domid = curr->domain->domain_id;
    cap->vcpu = curr->vcpu_id;
    cap->event = event;
    cap->mode = XENOPROF_MODE_XEN;
    cap->pc = cap->root = 0;
    cap->guest = (struct xenoprof_place){};
    cap->flags = regs ? 0 : XENOPROF_SAMPLE_NO_ADDRESS;
    cap->delay = c->delay;
    cap->nr_frames = 0;
    cap->for_others = false;
    if ( regs )
        arch_xenoprof_capture(regs, cap, session->config.depth);

    if ( !(session->events[event].modes & (1u << cap->mode)) )
    {
        c->filtered++;
        return;
    }
    if ( is_idle_vcpu(curr) )
        cap->mode = XENOPROF_MODE_IDLE;

    c->taken++;
    if ( waiting >= XENOPROF_STAGING - 1 )
    {
        smp_wmb(); /* Pairs with xenoprof_cpu_counts(). */
        c->lost_staging++;
        return;
    }

    cap->awaited = wants_guest_memory(cap);

    smp_wmb(); /* Pairs with drain(), which may run on another CPU. */
    write_atomic(&c->staged_head, head + 1);

    if ( cap->awaited )
        xenoprof_raise_stack_softirq();
    if ( !cap->awaited || waiting >= XENOPROF_STAGING / 2 )
        xenoprof_raise_sample_softirq();
}

static bool write_sample(struct xenoprof_ring *ring, struct delivery *out,
                         bool *wake)
{
    const struct xenoprof_part parts[] = {
        { &out->sample, sizeof(out->sample) },
        { out->frames, out->sample.nr_frames * sizeof(*out->frames) },
        { out->findings, out->findings_size },
        { out->guest_state, out->guest_size },
    };

    out->sample.record.size =
        parts[0].size + parts[1].size + parts[2].size + parts[3].size;

    return ring && xenoprof_ring_write(ring, parts, ARRAY_SIZE(parts), wake);
}

static void set_tag(struct delivery *out, const struct xenoprof_ring *ring)
{
    out->sample.tag = xenoprof_ring_tag(ring);
    out->sample.flags |= XENOPROF_SAMPLE_TAGGED;
}

static void drop_findings(struct delivery *out)
{
    out->findings_size = 0;
    out->sample.flags &= ~XENOPROF_SAMPLE_FINDINGS;
}

/* Pages of code that never reached the owner must be told again. */
static void forget_pages(struct xenoprof_cpu *c)
{
    c->seen.digest = 0;
}

/*
 * This ring is the last resort.  Once it is nearly full, large findings and
 * deep stacks give way, so that they cost no later sample its room.
 */
static bool write_to_cpu_ring(struct xenoprof_cpu *c, struct delivery *out,
                              union xenoprof_policy policy, bool *wake)
{
    struct xenoprof_ring *ring = ACCESS_ONCE(c->idle_ring);
    struct xenoprof_guest_state *state = (void *)c->guest_state;
    bool has_large_findings = out->findings_size > LARGE_PART;
    bool has_deep_stack = out->guest_size > LARGE_PART &&
                          (policy.flags & XENOPROF_DOMAIN_DEEP_STACKS);

    if ( ring && has_large_findings && xenoprof_ring_is_over(ring, 0, FILLING) )
    {
        drop_findings(out);
        forget_pages(c);
    }
    if ( ring && has_deep_stack &&
         xenoprof_ring_is_over(ring, out->guest_size, NEARLY_FULL) )
    {
        state->nr_windows = 0;
        out->guest_size = sizeof(*state);
    }

    return write_sample(ring, out, wake);
}

static void wake_reader(const struct domain *d)
{
    send_guest_vcpu_virq(d->vcpu[0], VIRQ_XENOPROF);
}

/* The vCPU is current.  This strips *out of all that its domain may not see. */
static void deliver_to_guest(struct xenoprof_vcpu *vcpu, struct delivery *out,
                             const struct xenoprof_capture *cap,
                             union xenoprof_policy policy)
{
    struct xenoprof_ring *ring = ACCESS_ONCE(vcpu->own);
    bool wake = false;

    if ( !ring || cap->for_others )
        return;

    out->sample.cpu = cap->vcpu;
    out->sample.nr_frames = 0;
    out->sample.delay = 0;
    out->sample.flags &= ~XENOPROF_SAMPLE_XEN_CUT;
    drop_findings(out);
    if ( cap->mode == XENOPROF_MODE_XEN &&
         (policy.flags & XENOPROF_DOMAIN_HIDE_XEN) )
    {
        out->sample.pc = 0;
        out->sample.flags |= XENOPROF_SAMPLE_NO_ADDRESS;
    }
    set_tag(out, ring);

    if ( write_sample(ring, out, &wake) )
        write_atomic(&vcpu->own_stored, vcpu->own_stored + 1);
    else
    {
        write_atomic(&vcpu->own_lost, vcpu->own_lost + 1);
        xenoprof_ring_count_loss(ring);
    }

    if ( wake )
        wake_reader(current->domain);
}

/* While the reader is behind, shallow copies make the rings last longer. */
static bool has_room_for_deep_stack(const struct xenoprof_cpu *c,
                                    const struct xenoprof_ring *vcpu_ring)
{
    const struct xenoprof_ring *cpu_ring = ACCESS_ONCE(c->idle_ring);

    if ( vcpu_ring && !xenoprof_ring_is_over(vcpu_ring, 0, NEARLY_FULL) )
        return true;

    return cpu_ring && !xenoprof_ring_is_over(cpu_ring, 0, FILLING);
}

/*
 * In the stack softirq, while cap's vCPU is current.
 * target and ring may be NULL.
 */
static void read_guest(struct xenoprof_cpu *c,
                       const struct xenoprof_capture *cap,
                       const struct xenoprof_target *target,
                       const struct xenoprof_ring *ring,
                       union xenoprof_policy policy, struct delivery *out)
{
    const struct xenoprof_read_list *list =
        target ? ACCESS_ONCE(target->reads) : NULL;
    struct xenoprof_guest_state *state = (void *)c->guest_state;

    if ( wants_stack(policy) )
    {
        bool deep = (policy.flags & XENOPROF_DOMAIN_DEEP_STACKS) &&
                    has_room_for_deep_stack(c, ring);

        out->guest_size =
            arch_xenoprof_guest_state(cap, &session->config, deep, state);
    }
    if ( list )
        out->findings_size =
            arch_xenoprof_findings(cap, list, out->guest_size ? state : NULL,
                                   &c->seen, (void *)c->findings);
    if ( out->findings_size )
        out->sample.flags |= XENOPROF_SAMPLE_FINDINGS;
}

static void deliver(struct xenoprof_cpu *c, struct xenoprof_capture *cap,
                    bool may_walk)
{
    const struct vcpu *curr = current;
    bool idle = cap->mode == XENOPROF_MODE_IDLE, wake = false;
    /* Being current is what makes this CPU the one producer of its rings. */
    bool is_current =
        curr->domain->domain_id == cap->domid && curr->vcpu_id == cap->vcpu;
    union xenoprof_policy policy = xenoprof_policy(cap->domid);
    struct xenoprof_target *target = xenoprof_target(cap->domid);
    struct xenoprof_vcpu *vcpu = target && cap->vcpu < target->nr_vcpus
                                     ? &target->vcpu[cap->vcpu]
                                     : NULL;
    struct xenoprof_ring *ring = vcpu ? ACCESS_ONCE(vcpu->ring) : NULL;
    struct delivery out = {
        .sample = {
            .record = { .type = XENOPROF_RECORD_SAMPLE, .mode = cap->mode,
                        .domid = cap->domid, .vcpu = cap->vcpu },
            .cpu = c->id,
            .flags = XENOPROF_SAMPLE_NO_ADDRESS,
            .event = cap->event,
            .delay = cap->delay,
            .time = c->last_time,
        },
        .frames = cap->frames,
        .findings = c->findings,
        .guest_state = c->guest_state,
    };

    ASSERT(spin_is_locked(&drains[c->id].lock));

    if ( is_current )
        cap->root = arch_xenoprof_settled_root(cap);

    if ( idle || policy.role != XENOPROF_ROLE_UNLISTED )
    {
        out.sample.flags = cap->flags;
        out.sample.pc = cap->pc;
        out.sample.root = cap->root;
        out.sample.nr_frames = cap->nr_frames;
        if ( ring && cap->domid == session->owner->domain_id )
            set_tag(&out, ring);
    }

    if ( may_walk && is_current && may_read(cap, policy) )
        read_guest(c, cap, target, ring, policy, &out);
    if ( wants_stack(policy) && may_read(cap, policy) )
        out.sample.flags |=
            out.guest_size ? XENOPROF_SAMPLE_GUEST : XENOPROF_SAMPLE_UNJOINED;

    if ( (is_current && write_sample(ring, &out, &wake)) ||
         write_to_cpu_ring(c, &out, policy, &wake) )
        c->stored++;
    else
    {
        forget_pages(c);
        c->lost_ring++;
        if ( target )
            atomic_inc(&target->lost);
    }

    if ( wake )
        wake_reader(session->owner);

    if ( vcpu && is_current && policy.role == XENOPROF_ROLE_ACTIVE )
        deliver_to_guest(vcpu, &out, cap, policy);
}

enum drain_mode {
    DRAIN_READY, /* leave what waits for the guest, unless staging fills up */
    DRAIN_WALK,
    DRAIN_ALL,
};

static void drain(struct xenoprof_cpu *c, enum drain_mode mode)
{
    unsigned int head = read_atomic(&c->staged_head), tail;
    s_time_t now, took;

    if ( head == c->staged_tail )
        return;

    smp_rmb(); /* Pairs with xenoprof_take_sample(). */
    now = NOW();

    for ( tail = c->staged_tail; tail != head; tail++ )
    {
        struct xenoprof_capture *cap = &c->staged[tail % XENOPROF_STAGING];

        if ( mode == DRAIN_READY && head - tail <= XENOPROF_STAGING / 2 &&
             wants_guest_memory(cap) )
            break;

        /* An NMI can read the clock in the middle of its calibration. */
        c->last_time = max(c->last_time, min(cap->time, now));
        deliver(c, cap, mode == DRAIN_WALK);
    }

    smp_mb(); /* Have done with the slots before the interrupt reuses them. */
    write_atomic(&c->staged_tail, tail);

    took = NOW() - now;
    write_atomic(&c->draining_ns, c->draining_ns + took);
    if ( mode == DRAIN_WALK )
        c->softirq_ns += took;
}

static void drain_cpu(unsigned int cpu, enum drain_mode mode)
{
    struct xenoprof_cpu *c;

    spin_lock(&drains[cpu].lock);
    c = ACCESS_ONCE(session->cpus[cpu]);
    if ( c )
        drain(c, mode);
    spin_unlock(&drains[cpu].lock);
}

/* Under xenoprof_lock, from any CPU, once that CPU's source is silent. */
void xenoprof_flush(unsigned int cpu)
{
    drain_cpu(cpu, DRAIN_ALL);
}

/* Afterwards, no drain uses a pointer that was cleared before the call. */
void xenoprof_wait_for_drains(void)
{
    unsigned int cpu;

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
    {
        spin_lock(&drains[cpu].lock);
        spin_unlock(&drains[cpu].lock);
    }
}

void cf_check xenoprof_sample_softirq(void)
{
    drain_cpu(smp_processor_id(), DRAIN_READY);
}

void cf_check xenoprof_stack_softirq(void)
{
    drain_cpu(smp_processor_id(), DRAIN_WALK);
}

void xenoprof_drains_init(void)
{
    unsigned int cpu;

    for ( cpu = 0; cpu < NR_CPUS; cpu++ )
        spin_lock_init(&drains[cpu].lock);
}
