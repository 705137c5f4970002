/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How xenoprof is joined to Xen.  It has two forms, and each implements the
 * second half of this file:
 *
 *   built in      common/xenoprof_builtin.c, and the edits of hooks.txt
 *   a live patch  livepatch/
 *
 * No other file knows which form it is in, so none may use __init, __initcall
 * or DEFINE_PER_CPU: a live patch has none of them.
 */
#ifndef __XEN_XENOPROF_HOOKS_H__
#define __XEN_XENOPROF_HOOKS_H__

#include <xen/guest_access.h>
#include <xen/notifier.h>
#include <xen/profiler.h>

/* What a form calls, besides the hooks of xen/profiler.h. */

/* These three while no guest runs, and no CPU comes or goes. */
void xenoprof_init(void);
bool xenoprof_can_exit(void);
void xenoprof_exit(void);

/* It may make a continuation. */
long xenoprof_hypercall(int cmd, XEN_GUEST_HANDLE_PARAM(void) arg);

/* Softirq.  A call that was not asked for is harmless. */
void cf_check xenoprof_sample_softirq(void);
/* Likewise, but only on the way out of Xen, and before the scheduler. */
void cf_check xenoprof_stack_softirq(void);

extern struct notifier_block xenoprof_cpu_notifier;

/* What a form implements. */

/* From xenoprof_init() and xenoprof_exit(): begin and end those calls. */
void xenoprof_hooks_init(void);
void xenoprof_hooks_exit(void);

/* Interrupt or NMI: ask for that softirq on this CPU. */
void xenoprof_raise_sample_softirq(void);
void xenoprof_raise_stack_softirq(void);

/* XENOPROF_INFO_FRAME_POINTERS and XENOPROF_INFO_LIVE_PATCH. */
uint32_t xenoprof_form_flags(void);

#endif /* __XEN_XENOPROF_HOOKS_H__ */
