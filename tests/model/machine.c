// SPDX-License-Identifier: GPL-2.0-only
/* The modelled host's CPUs, locks, timers and softirqs. */
#include <stdlib.h>

#include "model.h"

struct model model;
bool model_CONFIG_FRAME_POINTER;
unsigned int nr_cpu_ids;
unsigned long cpu_khz = 1000000;
cpumask_t cpu_online_map;
_Thread_local bool model_fenced;

static _Thread_local const volatile void *last_read;
static int (*initcalls[8])(void);
static void (*softirq_handlers[NR_SOFTIRQS])(void);
static struct notifier_block *cpu_notifier;

static struct model_cpu *here(void)
{
	return &model.cpus[model.cpu];
}

void model_panic(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: on CPU %u, '%s' is false\n", file, line, model.cpu, condition);
	abort();
}

void model_log(void)
{
	model.nr_logged++;
}

void model_will_read(const volatile void *address)
{
	model_interleave();
	last_read = address;
}

void model_acquire(void)
{
#if __has_feature(thread_sanitizer)
	extern void __tsan_acquire(const volatile void *address); /* NOLINT(bugprone-reserved-identifier) */

	__tsan_acquire(last_read);
#endif
}

void model_interleave(void)
{
	void (*const others)(void) = model.interleave;

	if (!others)
		return;
	model.interleave = NULL;
	others();
	model.interleave = others;
}

void model_add_initcall(int (*function)(void))
{
	size_t i = 0;

	while (initcalls[i])
		i++;
	initcalls[i] = function;
}

unsigned int smp_processor_id(void)
{
	return model.cpu;
}

struct vcpu *model_current(void)
{
	return here()->running;
}

void local_irq_disable(void)
{
	here()->irqs_off = true;
}

void local_irq_enable(void)
{
	ASSERT(here()->context < IN_IRQ);
	here()->irqs_off = false;
}

/* xenoprof_lock comes first, and then at most one other. */
void spin_lock(spinlock_t *lock)
{
	model_interleave();
	ASSERT(here()->context < IN_IRQ && !here()->irqs_off);
	ASSERT(!lock->holder);
	ASSERT(here()->nr_locks == (lock != &xenoprof_lock && spin_is_locked(&xenoprof_lock)));
	ASSERT(lock != &xenoprof_lock || here()->context == IN_HYPERCALL);
	model.now += model.costs.lock;
	lock->holder = model.cpu + 1;
	here()->nr_locks++;
	model.nr_locks_taken++;
	model.nr_locks_held++;
}

bool spin_trylock(spinlock_t *lock)
{
	if (lock->holder)
		return false;
	spin_lock(lock);
	return true;
}

void spin_unlock(spinlock_t *lock)
{
	ASSERT(spin_is_locked(lock));
	lock->holder = 0;
	here()->nr_locks--;
	model.nr_locks_held--;
	model_interleave();
}

void model_interrupt(unsigned int cpu, enum model_context context, void (*handler)(void *), void *data)
{
	struct model_cpu *c = &model.cpus[cpu];
	const struct model_cpu before = *c;
	const unsigned int from = model.cpu;

	ASSERT(cpumask_test_cpu(cpu, &cpu_online_map));
	ASSERT(context == IN_NMI ? c->context != IN_NMI : !c->irqs_off);
	model.cpu = cpu;
	c->context = context;
	c->irqs_off = context >= IN_IRQ;
	handler(data);
	c->context = before.context;
	c->irqs_off = before.irqs_off;
	model.cpu = from;
}

const cpumask_t *cpumask_of(unsigned int cpu)
{
	static cpumask_t masks[NR_CPUS];

	cpumask_set_cpu(cpu, &masks[cpu]);
	return &masks[cpu];
}

unsigned int cpumask_first(const cpumask_t *mask)
{
	unsigned int cpu;

	for_each_cpu (cpu, mask)
		return cpu;
	return NR_CPUS;
}

void on_selected_cpus(const cpumask_t *cpus, void (*function)(void *), void *data, int wait)
{
	const s_time_t began = model.now;
	s_time_t ended = began;
	unsigned int cpu;

	ASSERT(wait && !here()->irqs_off);
	for_each_cpu (cpu, cpus) {
		if (model.costs.broadcast)
			model.now = began;
		model_interleave();
		model_arch_ipi(cpu, function, data);
		ended = max(ended, model.now);
	}
	model.now = ended + model.costs.broadcast;
	model.tally.nr_broadcasts++;
}

void open_softirq(int number, void (*handler)(void))
{
	softirq_handlers[number] = handler;
}

void raise_softirq(int number)
{
	here()->softirqs |= 1U << number;
}

static void run_softirqs(void *unused)
{
	const unsigned int masked = here()->context == IN_NESTED_SOFTIRQ ? 1U << XENOPROF_STACK_SOFTIRQ : 0;

	while (here()->softirqs & ~masked) {
		const int number = __builtin_ctz(here()->softirqs & ~masked);

		here()->softirqs &= ~(1U << number);
		softirq_handlers[number]();
	}
}

void model_softirqs(unsigned int cpu, bool nested)
{
	model_interrupt(cpu, nested ? IN_NESTED_SOFTIRQ : IN_SOFTIRQ, run_softirqs, NULL);
}

s_time_t NOW(void)
{
	return model.now += model.clock_cost;
}

void udelay(unsigned int microseconds)
{
	model.now += MICROSECS(microseconds);
	model_arch_delay(MICROSECS(microseconds));
}

void init_timer(struct timer *timer, void (*function)(void *), void *data, unsigned int cpu)
{
	ASSERT(!model.cpus[cpu].timer);
	*timer = (struct timer){function, data, cpu, 0};
	model.cpus[cpu].timer = timer;
}

void set_timer(struct timer *timer, s_time_t expires)
{
	ASSERT(here()->context != IN_NMI && model.cpus[timer->cpu].timer == timer && expires > 0);
	timer->expires = expires;
}

void kill_timer(struct timer *timer)
{
	ASSERT(here()->context == IN_HYPERCALL && model.cpus[timer->cpu].timer == timer);
	model.cpus[timer->cpu].timer = NULL;
	model.now += model.costs.timer_per_cpu * nr_cpu_ids;
}

static bool timer_is_due(const struct model_cpu *c)
{
	return c->timer && c->timer->expires && c->timer->expires <= model.now;
}

static void timer_softirq(void)
{
	if (!timer_is_due(here()))
		return;
	here()->timer->expires = 0;
	here()->timer->function(here()->timer->data);
}

static void timer_irq(void *regs)
{
	if (xenoprof_timer_on)
		xenoprof_timer_tick(regs);
	raise_softirq(TIMER_SOFTIRQ);
}

bool model_timer_interrupt(unsigned int cpu, const struct cpu_user_regs *regs)
{
	const bool due = timer_is_due(&model.cpus[cpu]);

	if (due)
		model_interrupt(cpu, IN_IRQ, timer_irq, (void *)regs);
	return due;
}

void register_cpu_notifier(struct notifier_block *block)
{
	ASSERT(!block->chain.is_linked);
	block->chain.is_linked = true;
	cpu_notifier = block;
}

/* As Xen's: a name of its own is in the buffer, and for a patch's the buffer has the name of the patch. */
const char *symbols_lookup(unsigned long address, unsigned long *size, unsigned long *offset, char *buffer)
{
	const struct model_patch *patch = &model.patch;

	ASSERT(model.rcu_depth);
	*size = 16;
	*offset = address % 16;
	strlcpy(buffer, "xen_function", KSYM_NAME_LEN + 1);
	if (address < patch->start || !patch->name)
		return buffer;
	*size = patch->size;
	*offset = address - patch->start;
	strlcpy(buffer, patch->name, KSYM_NAME_LEN + 1);
	return patch->function;
}

void model_set_online(unsigned int cpu, bool online)
{
	ASSERT(cpu && cpu < nr_cpu_ids && cpu != model.cpu);
	if (online == cpumask_test_cpu(cpu, &cpu_online_map))
		return;
	cpumask_set_cpu(cpu, &cpu_online_map);
	cpu_notifier->notifier_call(cpu_notifier, online ? CPU_ONLINE : CPU_DOWN_PREPARE, (void *)(uintptr_t)cpu);
	if (online)
		return;
	model_schedule(cpu, NULL);
	model.cpus[cpu].softirqs = 0;
	cpumask_clear_cpu(cpu, &cpu_online_map);
}

struct domain *model_boot(unsigned int nr_cpus)
{
	extern char __start_model_per_cpu[], __stop_model_per_cpu[]; /* NOLINT(bugprone-reserved-identifier) */

	memset(__start_model_per_cpu, 0, (uintptr_t)__stop_model_per_cpu - (uintptr_t)__start_model_per_cpu);
	model = (struct model){.now = MILLISECS(1000)};
	model_CONFIG_FRAME_POINTER = true;
	nr_cpu_ids = nr_cpus;
	for (unsigned int cpu = 0; cpu < NR_CPUS; cpu++)
		cpu_online_map.has[cpu] = cpu < nr_cpus;
	open_softirq(TIMER_SOFTIRQ, timer_softirq);
	model_arch_boot();
	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		model_schedule(cpu, NULL);
	for (size_t i = 0; initcalls[i]; i++)
		initcalls[i]();

	struct domain *dom0 = model_create_domain(0, 2, false);

	model_schedule(0, dom0->vcpu[0]);
	return dom0;
}

void model_halt(void)
{
	model.interleave = NULL;
	model.between_slices = NULL;
	while (domain_list)
		model_destroy_domain(domain_list);
	for (unsigned int cpu = 0; cpu < nr_cpu_ids; cpu++) {
		ASSERT(!model.cpus[cpu].timer);
		if (cpumask_test_cpu(cpu, &cpu_online_map))
			model_softirqs(cpu, false);
	}
	ASSERT(!model.allocations && !model.nr_logged && !model.nr_locks_held && !xenoprof_timer_on);
	xenoprof_exit();
}
