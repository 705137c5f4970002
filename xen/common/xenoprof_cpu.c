/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof: starting and stopping the CPUs, as they come and go. */

#include <xen/cpu.h>
#include <xen/nospec.h>
#include <xen/smp.h>
#include <xen/xenoprof_core.h>

static struct xenoprof_session *const session = &xenoprof_session;

/* All under xenoprof_lock. */
static cpumask_t usable;  /* online, and not about to go down */
static cpumask_t started; /* with a timer to kill, and perhaps staged samples */
static unsigned int nr_allocated;
static bool running;

static bool allocate_cpu(unsigned int cpu)
{
    struct xenoprof_cpu *c = xzalloc(struct xenoprof_cpu);

    if ( !c )
        return false;

    c->id = cpu;
    c->random = ((uint32_t)NOW() + cpu * 0x9e3779b9u) | 1;
    smp_wmb(); /* A stale softirq follows the pointer at once. */
    ACCESS_ONCE(session->cpus[cpu]) = c;

    return true;
}

/* Before each operation of the owner's.  It leaves that a whole slice. */
struct xenoprof_status xenoprof_cpus_prepare(void)
{
    if ( !running && xenoprof_cpus_have_samples() )
    {
        xenoprof_cpus_stop();
        return xenoprof_success_if(false);
    }

    if ( nr_allocated == nr_cpu_ids )
        return XENOPROF_SUCCESS;

    do
    {
        if ( !allocate_cpu(nr_allocated) )
            return xenoprof_status(XENOPROF_ERR_NO_MEMORY, 0);
        nr_allocated++;
    } while ( nr_allocated < nr_cpu_ids && !xenoprof_slice_is_over() );

    return xenoprof_success_if(false);
}

/* Once they have all been stopped. */
bool xenoprof_cpus_free(void)
{
    while ( nr_allocated )
    {
        struct xenoprof_cpu *c = session->cpus[--nr_allocated];

        ACCESS_ONCE(session->cpus[c->id]) = NULL;
        /* Passes through the drain lock, so that no softirq still holds c. */
        xenoprof_flush(c->id);
        if ( c->idle_ring )
            xenoprof_ring_return(c->idle_ring);
        xfree(c);

        if ( xenoprof_slice_is_over() )
            return false;
    }

    return true;
}

bool xenoprof_cpus_running(void)
{
    return running;
}

/* Whether any may yet write to a ring. */
bool xenoprof_cpus_have_samples(void)
{
    return !cpumask_empty(&started);
}

/* IPI */
static void cf_check start_here(void *unused)
{
    struct xenoprof_cpu *c = session->cpus[smp_processor_id()];

    c->status = session->source->start(c);
    if ( c->status.error )
        return;

    cpumask_set_cpu(c->id, &started);
    c->started_at = NOW();
    xenoprof_tending_start(c);
}

/* IPI */
static void cf_check stop_here(void *unused)
{
    struct xenoprof_cpu *c = session->cpus[smp_processor_id()];

    if ( !cpumask_test_cpu(c->id, &started) )
        return;

    session->source->stop(c);
    xenoprof_tending_stop(c);
    c->sampling_ns += NOW() - c->started_at;
}

static void finish_stop(unsigned int cpu)
{
    /* Not in the IPI, which may have interrupted the timer's callback. */
    kill_timer(&session->cpus[cpu]->timer);
    xenoprof_flush(cpu);
    cpumask_clear_cpu(cpu, &started);
}

static struct xenoprof_status first_failure(void)
{
    unsigned int cpu;

    for_each_cpu ( cpu, &usable )
        if ( session->cpus[cpu]->status.error )
            return session->cpus[cpu]->status;

    return XENOPROF_SUCCESS;
}

/* Sampling ends with the first call. */
bool xenoprof_cpus_stop(void)
{
    unsigned int cpu;

    ASSERT(spin_is_locked(&xenoprof_lock));

    if ( running )
    {
        on_selected_cpus(&usable, stop_here, NULL, 1);
        if ( session->source->release )
            session->source->release();
        running = false;
    }

    for_each_cpu ( cpu, &started )
    {
        finish_stop(cpu);
        if ( xenoprof_slice_is_over() )
            return false;
    }

    return true;
}

struct xenoprof_status xenoprof_cpus_start(void)
{
    struct xenoprof_status status;

    ASSERT(spin_is_locked(&xenoprof_lock));

    if ( running )
        return XENOPROF_SUCCESS;

    status = session->source->reserve ? session->source->reserve()
                                      : XENOPROF_SUCCESS;
    if ( status.error )
        return status;

    running = true;
    on_selected_cpus(&usable, start_here, NULL, 1);

    status = first_failure();
    if ( status.error )
        xenoprof_cpus_stop();

    return status;
}

struct probe {
    const struct xenoprof_event *events;
    unsigned int nr_events;
};

/* IPI */
static void cf_check probe_here(void *data)
{
    const struct probe *probe = data;
    struct xenoprof_cpu *c = session->cpus[smp_processor_id()];

    c->status = arch_xenoprof_probe(probe->events, probe->nr_events, &c->pmu);
}

struct xenoprof_status xenoprof_cpus_probe(const struct xenoprof_event *events,
                                           unsigned int nr_events,
                                           struct xenoprof_pmu *pmu)
{
    struct probe probe = { events, nr_events };
    struct xenoprof_status status;
    unsigned int cpu;

    ASSERT(spin_is_locked(&xenoprof_lock) && !running);

    on_selected_cpus(&usable, probe_here, &probe, 1);
    status = first_failure();

    *pmu = session->cpus[cpumask_first(&usable)]->pmu;
    for_each_cpu ( cpu, &usable )
    {
        struct xenoprof_cpu *c = session->cpus[cpu];

        pmu->nr_general = min(pmu->nr_general, c->pmu.nr_general);
        pmu->nr_fixed = min(pmu->nr_fixed, c->pmu.nr_fixed);
        pmu->cycles_khz = max(pmu->cycles_khz, c->pmu.cycles_khz);
        c->status = XENOPROF_SUCCESS;
    }

    return status;
}

void xenoprof_cpus_reset_counts(void)
{
    unsigned int cpu;

    ASSERT(spin_is_locked(&xenoprof_lock) && !running);

    for ( cpu = 0; cpu < nr_cpu_ids; cpu++ )
    {
        struct xenoprof_cpu *c = session->cpus[cpu];

        c->taken = c->stored = c->lost_staging = c->lost_ring = 0;
        c->missed = c->filtered = 0;
        c->sampling_ns = c->throttled_ns = 0;
        c->capturing_ns = c->draining_ns = c->tending_ns = 0;
        memset(c->counted, 0, sizeof(c->counted));
    }
}

struct xenoprof_status xenoprof_cpu_counts(struct xenoprof_cpu_counts *counts)
{
    const struct xenoprof_cpu *c;
    unsigned int cpu = counts->cpu, i;
    bool is_sampling;

    if ( cpu >= nr_cpu_ids )
        return xenoprof_status(XENOPROF_ERR_NO_INDEX, 0);

    c = array_access_nospec(session->cpus, cpu);
    is_sampling = cpumask_test_cpu(c->id, &started);
    *counts = (struct xenoprof_cpu_counts){
        .cpu = cpu,
        .error = c->status.error,
        .stored = read_atomic(&c->stored),
        .lost = read_atomic(&c->lost_staging) + read_atomic(&c->lost_ring),
        .missed = read_atomic(&c->missed),
        .filtered = read_atomic(&c->filtered),
        .sampling_ns =
            c->sampling_ns + (is_sampling ? NOW() - c->started_at : 0),
        .throttled_ns = read_atomic(&c->throttled_ns),
        .flags = cpumask_test_cpu(c->id, &usable) ? 0 : XENOPROF_CPU_OFFLINE,
        .cost_ns = read_atomic(&c->capturing_ns) +
                   read_atomic(&c->draining_ns) + read_atomic(&c->tending_ns),
    };
    smp_rmb(); /* Last, so that it is never less than stored + lost. */
    counts->taken = read_atomic(&c->taken);
    for ( i = 0; i < XENOPROF_MAX_EVENTS; i++ )
        counts->counted[i] = read_atomic(&c->counted[i]);

    return XENOPROF_SUCCESS;
}

static int cf_check cpu_callback(struct notifier_block *nfb,
                                 unsigned long action, void *hcpu)
{
    unsigned int cpu = (unsigned long)hcpu;

    switch ( action )
    {
    case CPU_ONLINE:
    case CPU_DOWN_FAILED:
        spin_lock(&xenoprof_lock);
        /* A failure stays in the CPU's status, for the owner to report. */
        if ( !cpumask_test_and_set_cpu(cpu, &usable) && running )
            on_selected_cpus(cpumask_of(cpu), start_here, NULL, 1);
        spin_unlock(&xenoprof_lock);
        break;

    case CPU_DOWN_PREPARE:
        spin_lock(&xenoprof_lock);
        if ( running )
            on_selected_cpus(cpumask_of(cpu), stop_here, NULL, 1);
        if ( cpumask_test_cpu(cpu, &started) )
            finish_stop(cpu);
        cpumask_clear_cpu(cpu, &usable);
        spin_unlock(&xenoprof_lock);
        break;
    }

    return NOTIFY_DONE;
}

struct notifier_block xenoprof_cpu_notifier = { .notifier_call = cpu_callback };

void xenoprof_cpus_init(void)
{
    cpumask_copy(&usable, &cpu_online_map);
}
