/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof built into Xen.  hooks.txt has the calls from Xen's own files. */

#include <xen/cpu.h>
#include <xen/hypercall.h>
#include <xen/init.h>
#include <xen/softirq.h>
#include <xen/xenoprof_core.h>

long do_xenoprof_op(int cmd, XEN_GUEST_HANDLE_PARAM(void) arg)
{
    return xenoprof_hypercall(cmd, arg);
}

void xenoprof_raise_sample_softirq(void)
{
    raise_softirq(XENOPROF_SOFTIRQ);
}

void xenoprof_raise_stack_softirq(void)
{
    raise_softirq(XENOPROF_STACK_SOFTIRQ);
}

uint32_t xenoprof_form_flags(void)
{
    return IS_ENABLED(CONFIG_FRAME_POINTER) ? XENOPROF_INFO_FRAME_POINTERS : 0;
}

/* At boot: register_cpu_notifier() is freed afterwards. */
void xenoprof_hooks_init(void)
{
    open_softirq(XENOPROF_SOFTIRQ, xenoprof_sample_softirq);
    open_softirq(XENOPROF_STACK_SOFTIRQ, xenoprof_stack_softirq);
    register_cpu_notifier(&xenoprof_cpu_notifier);
}

/* The softirqs stay open, since one may be pending and this code stays. */
void xenoprof_hooks_exit(void)
{
    list_del(&xenoprof_cpu_notifier.chain);
}

static int __init cf_check xenoprof_boot(void)
{
    xenoprof_init();

    return 0;
}
__initcall(xenoprof_boot);
