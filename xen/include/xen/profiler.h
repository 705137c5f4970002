/* SPDX-License-Identifier: GPL-2.0-only */
/* The hooks through which the rest of Xen calls xenoprof. */
#ifndef __XEN_PROFILER_H__
#define __XEN_PROFILER_H__

#include <xen/types.h>

struct cpu_user_regs;
struct domain;

#ifdef CONFIG_PROFILER

extern bool xenoprof_timer_on;

void xenoprof_timer_tick(const struct cpu_user_regs *regs);

/* The domain is dying: forget it.  May be called again. */
void xenoprof_domain_teardown(const struct domain *d);

/* Suspend or soft reset: the domain's pages are about to change their use. */
void xenoprof_domain_reclaim(const struct domain *d);

#else

#define xenoprof_timer_on false

static inline void xenoprof_timer_tick(const struct cpu_user_regs *regs) {}
static inline void xenoprof_domain_teardown(const struct domain *d) {}
static inline void xenoprof_domain_reclaim(const struct domain *d) {}

#endif /* CONFIG_PROFILER */

#endif /* __XEN_PROFILER_H__ */
