/* SPDX-License-Identifier: GPL-2.0-only */
/* The hooks through which the rest of Xen calls xenoprof. */
#ifndef __XEN_PROFILER_H__
#define __XEN_PROFILER_H__

#include <xen/types.h>

struct cpu_user_regs;
struct domain;
struct vcpu;

#ifdef CONFIG_PROFILER

extern bool xenoprof_timer_on;

void xenoprof_timer_tick(const struct cpu_user_regs *regs);

/* A PV hypercall has ended, and Xen is tracing. */
void xenoprof_trace_return(void);

/* The domain is dying: forget it.  Call again until this returns true. */
bool xenoprof_domain_teardown(const struct domain *d);

/* Suspend or soft reset: the domain's pages are about to change their use. */
void xenoprof_domain_reclaim(const struct domain *d);

/* With interrupts on, around code that can take no NMI of ours.  They nest. */
void xenoprof_pause_counters(void);
void xenoprof_resume_counters(void);

/* Arm: the timer's handler, which runs with interrupts on. */
void xenoprof_timer_interrupt(void);

/* Arm: an interrupt has saved that frame. */
void xenoprof_mark_interrupt(struct cpu_user_regs *regs);

/* Arm, with interrupts off: that vCPU's MDCR_EL2 has just been loaded. */
extern bool xenoprof_counters_on;
void xenoprof_switch_counters(const struct vcpu *next);

#else

#define xenoprof_timer_on    false
#define xenoprof_counters_on false

static inline void xenoprof_timer_tick(const struct cpu_user_regs *regs) {}
static inline void xenoprof_trace_return(void) {}
static inline void xenoprof_domain_reclaim(const struct domain *d) {}
static inline void xenoprof_pause_counters(void) {}
static inline void xenoprof_resume_counters(void) {}
static inline void xenoprof_timer_interrupt(void) {}
static inline void xenoprof_mark_interrupt(struct cpu_user_regs *regs) {}
static inline void xenoprof_switch_counters(const struct vcpu *next) {}

static inline bool xenoprof_domain_teardown(const struct domain *d)
{
    return true;
}

#endif /* CONFIG_PROFILER */

#endif /* __XEN_PROFILER_H__ */
