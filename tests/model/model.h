/* SPDX-License-Identifier: GPL-2.0-only */
/* How a test drives the modelled host. One thread plays every CPU in turn. */
#ifndef MODEL_H
#define MODEL_H

#include <xen/xenoprof_core.h>

#if NR_CPUS > 4
enum { MODEL_DOMAINS = 128, MODEL_DOMAIN_FRAMES = 16384 };
#else
enum { MODEL_DOMAINS = 8, MODEL_DOMAIN_FRAMES = 512 };
#endif
enum { MODEL_FRAMES = MODEL_DOMAINS * MODEL_DOMAIN_FRAMES };

enum model_context { IN_HYPERCALL, IN_NESTED_SOFTIRQ, IN_SOFTIRQ, IN_IRQ, IN_NMI };

struct model_cpu {
	struct vcpu *running;
	enum model_context context;
	bool irqs_off;
	unsigned int softirqs, nr_locks;
	struct timer *timer;
};

/* A live patch with one function. Xen takes what lies beyond it for a part of it. */
struct model_patch {
	const char *name, *function;
	unsigned long start, size;
};

/* The time that Xen's services take, in ns. With a broadcast that costs anything, the CPUs serve it side by side. */
struct model_costs {
	s_time_t broadcast, lock, copy;
	s_time_t page;		/* each reference that is taken or dropped, and each mark in the dirty log */
	s_time_t kilobyte;	/* allocated or freed */
	s_time_t timer_per_cpu; /* kill_timer() looks at every CPU */
};

/* What hypercalls have done since the test last cleared this. A slice ends where Xen can preempt the caller. */
struct model_tally {
	unsigned int nr_broadcasts, nr_slices;
	s_time_t longest_slice;
};

struct model {
	struct model_costs costs;
	struct model_tally tally;
	bool is_preempted;
	void (*between_slices)(void);
	unsigned int cpu;
	struct model_cpu cpus[NR_CPUS];
	s_time_t now;
	s_time_t clock_cost;	      /* of each reading */
	unsigned int fail_allocation; /* the Nth from now, or 0 */
	long allocations;	      /* blocks and mappings now held */
	unsigned int nr_logged, nr_locks_taken, nr_locks_held;
	int rcu_depth;
	struct model_patch patch;
	void (*interleave)(void);
};

extern struct model model;

/* machine.c */
/* Returns dom0, whose vCPU 0 runs on CPU 0. */
struct domain *model_boot(unsigned int nr_cpus);
/* Destroys every domain, and asserts that nothing is left. */
void model_halt(void);
/* Run a handler on a CPU as an interrupt or NMI. */
void model_interrupt(unsigned int cpu, enum model_context context, void (*handler)(void *), void *data);
/* As on the way out of Xen or, if nested, as inside a long hypercall. */
void model_softirqs(unsigned int cpu, bool nested);
/* Take the CPU's timer interrupt if it is due, with this frame. Returns whether it was. */
bool model_timer_interrupt(unsigned int cpu, const struct cpu_user_regs *regs);
void model_set_online(unsigned int cpu, bool online);

/* domains.c */
struct domain *model_create_domain(domid_t domid, unsigned int nr_vcpus, bool hvm);
struct domain *model_domain(domid_t domid);
/* Asserts that none of its pages is still held. */
void model_destroy_domain(struct domain *d);
bool model_holds_pages_of(const struct domain *d);
/* Make v, or the idle vCPU for NULL, current on that CPU and on no other. */
void model_schedule(unsigned int cpu, struct vcpu *v);
/* From d's vCPU 0, on the CPU in hand, and again for as long as it is preempted. */
long model_hypercall(struct domain *d, int cmd, void *argument, size_t size);
/* A domain's Nth frame, as it sees it. */
void *model_page(const struct domain *d, unsigned int index);

/* The architecture's part. */
void model_arch_boot(void);
void model_arch_ipi(unsigned int cpu, void (*function)(void *), void *data);
void model_arch_delay(s_time_t ns);

#endif
