/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stands in for every header of Xen's, so that the overlay compiles on the host.
 * Each service asserts what Xen only requires: its context, its locks, its balance.
 */
#ifndef MODEL_XEN_H
#define MODEL_XEN_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define CONFIG_PROFILER 1
#define IS_ENABLED(option) model_##option
extern bool model_CONFIG_FRAME_POINTER;

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the names are Xen's. */
#define cf_check
#define always_inline inline
#define __init
#define __read_mostly
#define __ro_after_init
#define __cacheline_aligned
#define __initcall(function) \
	__attribute__((constructor)) static void register_##function(void) \
	{ \
		model_add_initcall(function); \
	}
void model_add_initcall(int (*function)(void));

_Noreturn void model_panic(const char *condition, const char *file, int line);
#define ASSERT(condition) ((condition) ? (void)0 : model_panic(#condition, __FILE__, __LINE__))
#define ASSERT_UNREACHABLE() model_panic("unreachable", __FILE__, __LINE__)
#define BUILD_BUG_ON(condition) _Static_assert(!(condition), #condition)
#define printk(...) model_log()
#define gdprintk(...) model_log()
void model_log(void);

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define DIV_ROUND_UP(n, d) (((n) + (d) - 1) / (d))
#define ROUNDUP(n, d) (DIV_ROUND_UP(n, d) * (d))
#define min_t(type, a, b) \
	({ \
		type first_ = (a), second_ = (b); \
		first_ < second_ ? first_ : second_; \
	})
#define max_t(type, a, b) \
	({ \
		type one_ = (a), other_ = (b); \
		one_ > other_ ? one_ : other_; \
	})
#define min(a, b) min_t(__typeof__((a) + (b)), a, b)
#define max(a, b) max_t(__typeof__((a) + (b)), a, b)
#define hweight64(word) ((unsigned int)__builtin_popcountll(word))
#define ffs64(word) __builtin_ffsll((long long)(word))
#define array_index_nospec(index, size) (ASSERT((index) < (size)), (index))
#define array_access_nospec(array, index) (array)[array_index_nospec(index, ARRAY_SIZE(array))]

/*
 * ThreadSanitizer knows no fences, so a write barrier makes the next atomic write
 * a release, and a read barrier makes the last atomic read an acquire.
 */
extern _Thread_local bool model_fenced;
void model_will_read(const volatile void *address);
void model_acquire(void);
#define smp_wmb() ((void)(model_fenced = true))
#define smp_rmb() model_acquire()
#define smp_mb() (smp_rmb(), smp_wmb())
#define read_atomic(p) (model_will_read(p), __atomic_load_n(p, __ATOMIC_RELAXED))
#define write_atomic(p, value) \
	({ \
		if (model_fenced) \
			__atomic_store_n(p, value, __ATOMIC_RELEASE); \
		else \
			__atomic_store_n(p, value, __ATOMIC_RELAXED); \
		model_fenced = false; \
	})
#ifdef MODEL_RELEASE /* As in a release build for x86, for counting instructions. */
#undef ASSERT
#undef smp_wmb
#undef smp_rmb
#undef read_atomic
#undef write_atomic
#define ASSERT(condition) ((void)(0 && (condition)))
#define smp_wmb() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#define smp_rmb() smp_wmb()
#define read_atomic(p) ACCESS_ONCE(*(p))
#define write_atomic(p, value) (ACCESS_ONCE(*(p)) = (value))
#endif
#define ACCESS_ONCE(x) (*(volatile __typeof__(x) *)&(x))
#define xchg(p, value) __atomic_exchange_n(p, value, __ATOMIC_SEQ_CST)
#define cmpxchg(p, old, new) __sync_val_compare_and_swap(p, old, new)
typedef struct {
	int value;
} atomic_t;
#define atomic_inc(p) ((p)->value++)
#define atomic_read(p) ((p)->value)
/* A point at which other CPUs, interrupts and guests may act. */
void model_interleave(void);

/* CPUs */
#ifndef NR_CPUS
#define NR_CPUS 4
#endif
extern unsigned int nr_cpu_ids;
extern unsigned long cpu_khz;
unsigned int smp_processor_id(void);
#define DEFINE_PER_CPU(type, name) type per_cpu_##name[NR_CPUS] __attribute__((section("model_per_cpu")))
#define per_cpu(name, cpu) per_cpu_##name[cpu]
#define this_cpu(name) per_cpu(name, smp_processor_id())

typedef struct {
	bool has[NR_CPUS];
} cpumask_t;
extern cpumask_t cpu_online_map;
const cpumask_t *cpumask_of(unsigned int cpu);
/* NR_CPUS if there is none. */
unsigned int cpumask_first(const cpumask_t *mask);
#define cpumask_copy(to, from) (*(to) = *(from))
#define cpumask_empty(mask) (cpumask_first(mask) == NR_CPUS)
#define cpumask_test_cpu(cpu, mask) ((mask)->has[cpu])
#define cpumask_set_cpu(cpu, mask) ((mask)->has[cpu] = true)
#define cpumask_clear_cpu(cpu, mask) ((mask)->has[cpu] = false)
#define cpumask_test_and_set_cpu(cpu, mask) xchg(&(mask)->has[cpu], true)
#define for_each_cpu(cpu, mask) \
	for ((cpu) = 0; (cpu) < NR_CPUS; (cpu)++) \
		if (cpumask_test_cpu(cpu, mask))
void on_selected_cpus(const cpumask_t *cpus, void (*function)(void *), void *data, int wait);
void local_irq_disable(void);
void local_irq_enable(void);

enum { NOTIFY_DONE, CPU_ONLINE, CPU_DOWN_PREPARE, CPU_DOWN_FAILED };
struct list_head {
	bool is_linked;
};
#define list_del(entry) ((entry)->is_linked = false)
struct notifier_block {
	int (*notifier_call)(struct notifier_block *block, unsigned long action, void *cpu);
	struct list_head chain;
};
void register_cpu_notifier(struct notifier_block *block);

typedef struct {
	unsigned int holder; /* its CPU + 1 */
} spinlock_t;
#define DEFINE_SPINLOCK(name) spinlock_t name
#define spin_lock_init(lock) ((lock)->holder = 0)
#define spin_is_locked(lock) ((lock)->holder == smp_processor_id() + 1)
void spin_lock(spinlock_t *lock);
bool spin_trylock(spinlock_t *lock);
void spin_unlock(spinlock_t *lock);

enum { TIMER_SOFTIRQ, XENOPROF_STACK_SOFTIRQ, XENOPROF_SOFTIRQ, NR_SOFTIRQS };
void open_softirq(int number, void (*handler)(void));
void raise_softirq(int number);

/* Time */
typedef int64_t s_time_t;
#define STIME_MAX INT64_MAX
#define MICROSECS(n) ((s_time_t)(n) * 1000)
#define MILLISECS(n) ((s_time_t)(n) * 1000000)
s_time_t NOW(void);
void udelay(unsigned int microseconds);

struct timer {
	void (*function)(void *data);
	void *data;
	unsigned int cpu;
	s_time_t expires; /* 0 if it is not set */
};
void init_timer(struct timer *timer, void (*function)(void *), void *data, unsigned int cpu);
void set_timer(struct timer *timer, s_time_t expires);
void kill_timer(struct timer *timer);
extern s_time_t per_cpu_timer_deadline[]; /* for which the hardware is set; 0 unless a test says otherwise */

/* Memory */
#define PAGE_SHIFT 12
#define PAGE_SIZE (1UL << PAGE_SHIFT)
#define PAGE_MASK (~(PAGE_SIZE - 1))
/* Xen's vmap() and vmalloc() are left out: to undo either, it interrupts every CPU once for each page. */
void *xzalloc_bytes(size_t size);
void xfree(void *block);
#define xzalloc(type) ((type *)xzalloc_bytes(sizeof(type)))
#define xzalloc_array(type, count) ((type *)xzalloc_bytes((count) * sizeof(type)))
#define xzalloc_flex_struct(type, field, count) \
	((type *)xzalloc_bytes(sizeof(type) + (count) * sizeof(*((type *)0)->field)))
#define XFREE(block) (xfree((void *)(block)), (block) = NULL)

typedef uint64_t mfn_t;
typedef enum {
	p2m_ram_rw,
	p2m_ram_logdirty,
	p2m_ram_ro,
	p2m_mmio_direct,
	p2m_populate_on_demand,
	p2m_ram_shared,
	p2m_map_foreign
} p2m_type_t;
enum { PGT_writable_page };

struct page_info {
	struct domain *owner;
	p2m_type_t type;
	bool is_page_table, is_dirty;
	unsigned int references, type_references;
};
extern struct page_info frame_table[];
#define _gfn(number) (number)
#define _mfn(number) (number)
#define mfn_x(mfn) (mfn)
#define mfn_to_page(mfn) (&frame_table[mfn])
#define page_to_mfn(page) ((mfn_t)((page) - frame_table))
#define page_get_owner(page) ((page)->owner)
#define put_page_and_type(page) model_put_page_and_type(page)
int check_get_page_from_gfn(struct domain *d, uint64_t gfn, bool readonly, p2m_type_t *type, struct page_info **page);
struct page_info *get_page_from_gfn(struct domain *d, uint64_t gfn, p2m_type_t *type, unsigned int query);
bool get_page_type(struct page_info *page, int type);
void put_page(struct page_info *page);
void model_put_page_and_type(struct page_info *page);
void *__map_domain_page(const struct page_info *page);
void unmap_domain_page(const void *address);
void *map_domain_page(mfn_t mfn);
void paging_mark_dirty(const struct domain *d, mfn_t mfn);

struct model_handle {
	void *bytes;
	size_t size;
};
#define XEN_GUEST_HANDLE_PARAM(type) struct model_handle
bool model_copy(void *xen, struct model_handle guest, size_t offset, size_t size, bool to_guest);
static inline size_t model_bytes(size_t count, size_t size)
{
	return count * size;
}

#define copy_from_guest_offset(to, handle, at, count) \
	model_copy(to, handle, model_bytes(at, sizeof(*(to))), model_bytes(count, sizeof(*(to))), false)
#define copy_from_guest(to, handle, count) copy_from_guest_offset(to, handle, 0, count)
#define copy_to_guest_offset(handle, at, from, count) \
	model_copy((void *)(from), handle, model_bytes(at, sizeof(*(from))), model_bytes(count, sizeof(*(from))), true)
#define copy_to_guest(handle, from, count) copy_to_guest_offset(handle, 0, from, count)
long do_xenoprof_op(int cmd, struct model_handle arg);
enum { __HYPERVISOR_xenoprof_op = 31 };
long hypercall_create_continuation(unsigned int op, const char *format, int cmd, struct model_handle arg);

/* Domains */
typedef uint16_t domid_t;
#define DOMID_FIRST_RESERVED 0x7ff0
#define DOMID_INVALID 0x7ff4
#define DOMID_IDLE 0x7fff

#include MODEL_ARCH_H

enum { RUNSTATE_running, RUNSTATE_runnable, RUNSTATE_blocked, RUNSTATE_offline };
enum { VPF_down = 1 << 1 };
struct vcpu_runstate_info {
	uint64_t time[RUNSTATE_offline + 1];
};
#define vcpu_runstate_get(v, info) (*(info) = (v)->runstate)

struct vcpu {
	struct domain *domain;
	int vcpu_id;
	unsigned int processor;
	unsigned long pause_flags;
	struct vcpu_runstate_info runstate;
	struct arch_vcpu arch;
};

struct domain {
	domid_t domain_id;
	unsigned int max_vcpus, options;
	struct vcpu **vcpu;
	bool is_dying, is_hvm, denied_by_xsm;
	uint8_t handle[16];
	struct domain *next;
	unsigned int nr_virqs;
	mfn_t first_frame;
};

extern struct domain *domain_list;
struct vcpu *model_current(void);
#define current model_current()
extern struct vcpu *per_cpu_curr_vcpu[]; /* the one whose registers are in the guest's frame */
#define for_each_domain(d) for ((d) = domain_list; (d); (d) = (d)->next)
#define is_control_domain(d) (!(d)->domain_id)
#define is_system_domain(d) ((d)->domain_id >= DOMID_FIRST_RESERVED)
#define is_idle_vcpu(v) ((v)->domain->domain_id == DOMID_IDLE)
#define is_hvm_domain(d) ((d)->is_hvm)
#define is_hvm_vcpu(v) is_hvm_domain((v)->domain)
#define DEFINE_RCU_READ_LOCK(name) __attribute__((unused)) char name
#define rcu_read_lock(lock) model_rcu(1)
#define rcu_read_unlock(lock) model_rcu(-1)
#define rcu_unlock_domain(d) model_rcu(-1)
void model_rcu(int change);
struct domain *rcu_lock_domain_by_id(domid_t domid);

enum { VIRQ_XENOPROF = 7, XSM_HOOK, XENOPROF_init, XENOPROF_start };
void send_guest_vcpu_virq(struct vcpu *v, int virq);
int xsm_profile(int action, const struct domain *d, int op);
extern uint32_t model_last_traced;
#define __trace_hypercall(event, op, args) ((void)(args), model_last_traced = (event))
#define KSYM_NAME_LEN 127
const char *symbols_lookup(unsigned long address, unsigned long *size, unsigned long *offset, char *buffer);
#define strlcpy(to, from, size) snprintf(to, size, "%.*s", (int)(size) - 1, from)
int xen_build_id(const void **id, unsigned int *size);
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */

#endif
