/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof as a live patch: coming and going, and the hooks that only swap a
 * pointer.  They change no text, so a vendor may patch the same functions.
 *
 * The patcher calls us with interrupts off, the CPU maps held, and every other
 * CPU waiting in its idle loop.  So no CPU is in the code that comes or goes.
 */

#include <xen/sched.h>
#include <xen/softirq.h>

#include <asm/irq.h>

#include "../arch/x86/oprofile/pmu.h"
#include "livepatch.h"

#ifdef XENOPROF_TREE_ASM_IRQ_VECTORS
#include <asm/irq-vectors.h>
#else
#include <irq_vectors.h>
#endif

/*
 * Xen's table of softirqs is full, so we share two whose handlers do not mind
 * a spurious call.  The second comes before the scheduler's, and
 * process_pending_softirqs() leaves it alone.
 */
#define SAMPLE_SOFTIRQ TIMER_SOFTIRQ
#define STACK_SOFTIRQ  SCHED_SLAVE_SOFTIRQ

/* What was there before us. */
static struct {
    vector_handler_t *timer_vector;
    softirq_handler sample_softirq, stack_softirq;
} found;

#ifdef XENOPROF_TREE_VECTORS_WITHOUT_REGS
static void cf_check timer_vector(void)
{
    if ( unlikely(xenoprof_timer_on) )
        xenoprof_timer_tick(get_irq_regs());
    found.timer_vector();
}
#else
static void cf_check timer_vector(struct cpu_user_regs *regs)
{
    if ( unlikely(xenoprof_timer_on) )
        xenoprof_timer_tick(regs);
    found.timer_vector(regs);
}
#endif

static void cf_check sample_softirq(void)
{
    if ( ACCESS_ONCE(xenoprof_session.owner) )
        xenoprof_sample_softirq();
    found.sample_softirq();
}

/* Xen's handler comes last, since it may switch vCPUs and not return. */
static void cf_check stack_softirq(void)
{
    if ( ACCESS_ONCE(xenoprof_session.owner) )
        xenoprof_stack_softirq();
    found.stack_softirq();
}

void xenoprof_raise_sample_softirq(void)
{
    raise_softirq(SAMPLE_SOFTIRQ);
}

void xenoprof_raise_stack_softirq(void)
{
    raise_softirq(STACK_SOFTIRQ);
}

uint32_t xenoprof_form_flags(void)
{
    return XENOPROF_INFO_LIVE_PATCH | XENOPROF_INFO_FRAME_POINTERS;
}

/* register_cpu_notifier() was freed after boot.  Priority sorts the chain. */
static void join_chain(struct notifier_head *chain,
                       struct notifier_block *notifier)
{
    struct list_head *head = &chain->head, *next;

    list_for_each ( next, head )
        if ( list_entry(next, struct notifier_block, chain)->priority <
             notifier->priority )
            break;
    list_add_tail(&notifier->chain, next);
}

void xenoprof_hooks_init(void)
{
    /* By now vPMU may have been switched off, and can be switched on again. */
    xenoprof_vpmu_booted |= xen_opt_vpmu_enabled;
    /* The patcher has the callback just now. */
    xenoprof_usual_nmi_callback = xen_saved_nmi_callback;
    /* A guest's recorder may outlast a patch, and must see a change. */
    xenoprof_generation = NOW() / MICROSECS(1);

    found.timer_vector = xen_direct_apic_vector[LOCAL_TIMER_VECTOR];
    found.sample_softirq = xen_softirq_handlers[SAMPLE_SOFTIRQ];
    found.stack_softirq = xen_softirq_handlers[STACK_SOFTIRQ];

    xen_direct_apic_vector[LOCAL_TIMER_VECTOR] = timer_vector;
    xen_softirq_handlers[SAMPLE_SOFTIRQ] = sample_softirq;
    xen_softirq_handlers[STACK_SOFTIRQ] = stack_softirq;
    join_chain(&xen_cpu_chain, &xenoprof_cpu_notifier);
}

void xenoprof_hooks_exit(void)
{
    list_del(&xenoprof_cpu_notifier.chain);
    xen_softirq_handlers[STACK_SOFTIRQ] = found.stack_softirq;
    xen_softirq_handlers[SAMPLE_SOFTIRQ] = found.sample_softirq;
    xen_direct_apic_vector[LOCAL_TIMER_VECTOR] = found.timer_vector;

    /* It is ours if the last session closed while the patcher had it. */
    xen_saved_nmi_callback = xenoprof_usual_nmi_callback;
}

/* By this the tools know the file for ours. */
static const char __used __section(".modinfo") mark[] = "name=xenoprof";

/* There is no pre- or post- hook: Xen would refuse a vendor's "replace". */

static void cf_check load(void)
{
    xenoprof_init();
}
LIVEPATCH_LOAD_HOOK(load);

static void cf_check unload(void)
{
    xenoprof_exit();
}
LIVEPATCH_UNLOAD_HOOK(unload);

static int cf_check revert(livepatch_payload_t *payload)
{
    if ( !xenoprof_can_exit() )
        return -EBUSY;

    /* Xen checks this only on apply: a vCPU may sleep with our frames saved. */
    return arch_livepatch_safety_check() ?: revert_payload(payload);
}
LIVEPATCH_REVERT_HOOK(revert);
