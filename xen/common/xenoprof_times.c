/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof: two kinds of time that a stock Xen does not show to dom0. */

#include <xen/nospec.h>
#include <xen/trace.h>
#include <xen/xenoprof_core.h>

/* getvcpuinfo gives only the time for which a vCPU ran, and not its waits. */
struct xenoprof_status xenoprof_get_vcpu(struct xenoprof_vcpu_times *times)
{
    struct domain *d = rcu_lock_domain_by_id(times->domid);
    struct vcpu_runstate_info runstate;
    const struct vcpu *v = NULL;

    if ( !d )
        return xenoprof_status(XENOPROF_ERR_NO_DOMAIN, 0);

    if ( d->vcpu && times->vcpu < d->max_vcpus )
        v = d->vcpu[array_index_nospec(times->vcpu, d->max_vcpus)];
    if ( v )
    {
        vcpu_runstate_get(v, &runstate);
        times->cpu = v->processor;
        times->flags = (v->pause_flags & VPF_down) ? XENOPROF_VCPU_DOWN : 0;
        times->running_ns = runstate.time[RUNSTATE_running];
        times->runnable_ns = runstate.time[RUNSTATE_runnable];
        times->blocked_ns = runstate.time[RUNSTATE_blocked];
        times->offline_ns = runstate.time[RUNSTATE_offline];
    }
    rcu_unlock_domain(d);

    return xenoprof_status(v ? XENOPROF_OK : XENOPROF_ERR_NO_INDEX, 0);
}

/* Only on request, since other readers of the trace do not know the event. */
void xenoprof_trace_return(void)
{
    /* Xen traces the arguments of a few other calls alone. */
    const unsigned long args[5] = {};

    if ( xenoprof_policy(current->domain->domain_id).flags &
         XENOPROF_DOMAIN_TRACE_RETURNS )
        __trace_hypercall(XENOPROF_TRC_RETURN, __HYPERVISOR_xenoprof_op, args);
}
