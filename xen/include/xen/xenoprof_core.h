/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof's internals, and what an architecture must supply.
 *
 * Locks, outermost first:
 *   xenoprof_lock   the session, roles and attachments.  Never taken on the
 *                   way of a sample, nor for a domain that is not listed.
 *   a drain lock    held while that CPU's staged samples go to rings.  Passing
 *                   through all of them waits out every user of a ring.
 * Interrupts and NMIs take no lock: they only append to their CPU's staging.
 *
 * Work that grows with the host is done a CPU or a ring at a time.  A function
 * that does such work returns false if its slice of time has run out, and
 * carries on when it is called again.
 */
#ifndef __XEN_XENOPROF_CORE_H__
#define __XEN_XENOPROF_CORE_H__

#include <xen/guest_access.h>
#include <xen/sched.h>
#include <xen/spinlock.h>
#include <xen/timer.h>
#include <xen/xenoprof_hooks.h>
#include <xen/xenoprof_tree.h>

#include <public/xenoprof_abi.h>

#define XENOPROF_STAGING 64 /* a power of two; one slot stays free */

/* The span over which a CPU's sampling is rationed. */
#define XENOPROF_WINDOW MILLISECS(50)

#define XENOPROF_MAX_GUEST_STATE \
    (sizeof(struct xenoprof_guest_state) + XENOPROF_MAX_STACK_BYTES)

#define XENOPROF_MAX_FINDINGS                                     \
    (sizeof(struct xenoprof_findings) + XENOPROF_MAX_READ_BYTES + \
     XENOPROF_MAX_CODE_PAGES * sizeof(struct xenoprof_code_page))

/* A cause (XENOPROF_OK or XENOPROF_ERR_*) and its detail. */
struct xenoprof_status {
    uint32_t error, detail;
};

static inline struct xenoprof_status xenoprof_status(unsigned int error,
                                                     unsigned int detail)
{
    return (struct xenoprof_status){ error, detail };
}

#define XENOPROF_SUCCESS xenoprof_status(XENOPROF_OK, 0)

/* No caller sees this cause: its hypercall is made again, and carries on. */
#define XENOPROF_UNFINISHED (~0u)

static inline struct xenoprof_status xenoprof_success_if(bool finished)
{
    return xenoprof_status(finished ? XENOPROF_OK : XENOPROF_UNFINISHED, 0);
}

/* Where a guest stood. */
struct xenoprof_place {
    uint64_t pc, sp, fp;
};

/* What an interrupt saw.  Values only, since the domain may die. */
struct xenoprof_capture {
    s_time_t time;
    uint64_t pc, root;
    struct xenoprof_place guest; /* its pc is 0 if only sp is known */
    domid_t domid;
    uint16_t vcpu;
    uint16_t flags; /* XENOPROF_SAMPLE_* */
    uint16_t delay;
    uint8_t mode, event, nr_frames;
    bool for_others; /* Xen was serving an interrupt, and not this vCPU */
    bool awaited;    /* the stack softirq comes before this vCPU runs again */
    uint64_t frames[XENOPROF_MAX_XEN_FRAMES];
};

struct xenoprof_ring {
    uint32_t size, head;
    uint64_t stored, lost;
    unsigned int nr_frames;
    uint64_t frames[]; /* the header's, then the data's; shared and hostile */
};

/* A piece of a record.  The first begins with the struct xenoprof_record. */
struct xenoprof_part {
    const void *bytes;
    unsigned int size;
};

/* The pages that a CPU has looked up since its findings last changed. */
struct xenoprof_pages_seen {
    uint64_t digest;       /* of those findings */
    uint32_t numbers[128]; /* the low bits of each, by its hash */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): by lock. */
struct xenoprof_cpu {
    unsigned int id;

    /* xenoprof_lock */
    struct xenoprof_status status; /* of the last check or start */
    struct xenoprof_pmu pmu;       /* from the last probe */
    s_time_t started_at, sampling_ns;

    /* Written by the source's interrupt, or while the source is silent. */
    unsigned int staged_head;
    uint64_t taken, lost_staging, missed, filtered;
    uint64_t counted[XENOPROF_MAX_EVENTS];
    uint32_t random;
    s_time_t capturing_ns;

    /* Throttling.  This CPU only; a refill may race with a charge. */
    unsigned int nr_interrupts;
    s_time_t interrupt_ns, softirq_ns;
    s_time_t refill_at, throttled_at, throttled_ns;
    s_time_t tending_ns;
    struct timer timer;
    bool tending;

    /* The timer source.  This CPU only, with interrupts off. */
    s_time_t slot, phase;
    uint16_t delay; /* of the tick that is being taken, and otherwise 0 */

    /* This CPU's drain lock. */
    unsigned int staged_tail;
    uint64_t stored, lost_ring;
    s_time_t last_time, draining_ns;
    struct xenoprof_ring *idle_ring;
    uint64_t guest_state[XENOPROF_MAX_GUEST_STATE / sizeof(uint64_t)];
    uint64_t findings[XENOPROF_MAX_FINDINGS / sizeof(uint64_t)];
    struct xenoprof_pages_seen seen;

    struct xenoprof_capture staged[XENOPROF_STAGING];
};

/* The rings are published under xenoprof_lock and used under a drain lock. */
struct xenoprof_vcpu {
    struct xenoprof_ring *ring; /* the owner's */
    struct xenoprof_ring *own;  /* an active domain's */
    uint64_t own_stored, own_lost;
};

/* A list that has been checked.  It never changes, and is used as a ring is. */
struct xenoprof_read_list {
    uint32_t id;
    unsigned int nr_reads;
    struct xenoprof_read reads[XENOPROF_MAX_READS];
};

struct xenoprof_target {
    unsigned int nr_vcpus;
    bool is_leaving; /* it is losing its active role, and may lend no more */
    atomic_t lost;
    struct xenoprof_read_list *reads;
    struct xenoprof_vcpu vcpu[];
};

/* A domain's role and XENOPROF_DOMAIN_* flags, read as one word. */
union xenoprof_policy {
    uint8_t raw;
    struct {
        uint8_t role : 2, flags : 4, has_reads : 1, explicit : 1;
    };
};

/* A source of interrupts. */
struct xenoprof_source {
    /* Optional.  Under xenoprof_lock, around all the starts and stops. */
    struct xenoprof_status (*reserve)(void);
    void (*release)(void);
    /* On c's CPU, with interrupts off.  A failed start leaves no trace. */
    struct xenoprof_status (*start)(struct xenoprof_cpu *c);
    void (*stop)(struct xenoprof_cpu *c);
    /* Likewise, unless throttled: keep going, and say when to call again. */
    s_time_t (*tend)(struct xenoprof_cpu *c, s_time_t now);
};

/* Changed under xenoprof_lock, and only while no CPU samples. */
struct xenoprof_session {
    struct domain *owner; /* no reference: its teardown closes the session */
    const struct xenoprof_source *source;
    struct xenoprof_config config;
    struct xenoprof_event events[XENOPROF_MAX_EVENTS];
    bool is_closing;
    struct xenoprof_cpu *cpus[NR_CPUS];
    void *arch; /* the architecture's, and freed with the session */
};

extern spinlock_t xenoprof_lock;
extern struct xenoprof_session xenoprof_session;
extern uint32_t xenoprof_generation; /* counts configurations */

/* xenoprof.c, under xenoprof_lock.  events has XENOPROF_MAX_EVENTS entries. */
struct xenoprof_status xenoprof_configure(const struct xenoprof_config *config,
                                          const struct xenoprof_event *events);
void xenoprof_unconfigure(void);
/* Ask after each piece of work, so that every call gets some done. */
bool xenoprof_slice_is_over(void);

/* xenoprof_cpu.c.  All but the first under xenoprof_lock. */
void xenoprof_cpus_init(void);
struct xenoprof_status xenoprof_cpus_prepare(void);
bool xenoprof_cpus_free(void);
bool xenoprof_cpus_running(void);
bool xenoprof_cpus_have_samples(void);
struct xenoprof_status xenoprof_cpus_start(void);
bool xenoprof_cpus_stop(void);
void xenoprof_cpus_reset_counts(void);
struct xenoprof_status xenoprof_cpus_probe(const struct xenoprof_event *events,
                                           unsigned int nr_events,
                                           struct xenoprof_pmu *pmu);
struct xenoprof_status xenoprof_cpu_counts(struct xenoprof_cpu_counts *counts);

/* xenoprof_domain.c.  All but the first two under xenoprof_lock. */
union xenoprof_policy xenoprof_policy(domid_t domid);
struct xenoprof_target *xenoprof_target(domid_t domid);
struct xenoprof_status xenoprof_set_domain(const struct xenoprof_domain *arg);
struct xenoprof_status xenoprof_get_domain(struct xenoprof_domain *arg);
struct xenoprof_status xenoprof_set_reads(const struct xenoprof_reads *header,
                                          XEN_GUEST_HANDLE_PARAM(void) arg);
struct xenoprof_status xenoprof_attach(const struct xenoprof_ring_id *id,
                                       XEN_GUEST_HANDLE_PARAM(void) arg);
struct xenoprof_status xenoprof_detach(const struct xenoprof_ring_id *id);
bool xenoprof_detach_own(domid_t domid);
bool xenoprof_forget_domain(domid_t domid);
bool xenoprof_forget_all(void);

/* xenoprof_reads.c.  *list is NULL for no reads; release it with xfree(). */
struct xenoprof_status xenoprof_copy_reads(const struct xenoprof_reads *header,
                                           XEN_GUEST_HANDLE_PARAM(void) arg,
                                           struct xenoprof_read_list **list);

/* xenoprof_ring.c */
struct xenoprof_status xenoprof_ring_borrow(struct domain *d,
                                            unsigned int nr_pages,
                                            XEN_GUEST_HANDLE_PARAM(void) arg,
                                            struct xenoprof_ring **borrowed);
void xenoprof_ring_return(struct xenoprof_ring *ring);
bool xenoprof_ring_write(struct xenoprof_ring *ring,
                         const struct xenoprof_part *parts,
                         unsigned int nr_parts, bool *wake);
bool xenoprof_ring_is_over(const struct xenoprof_ring *ring, unsigned int size,
                           unsigned int eighths);
void xenoprof_ring_count_loss(struct xenoprof_ring *ring);
uint64_t xenoprof_ring_tag(const struct xenoprof_ring *ring);

/* xenoprof_sample.c.  The first runs in the source's interrupt or NMI. */
void xenoprof_take_sample(struct xenoprof_cpu *c,
                          const struct cpu_user_regs *regs, unsigned int event,
                          s_time_t now);
void xenoprof_drains_init(void);
void xenoprof_flush(unsigned int cpu);
void xenoprof_wait_for_drains(void);

/* xenoprof_symbol.c */
struct xenoprof_status xenoprof_get_symbol(struct xenoprof_symbol *symbol);

/* xenoprof_throttle.c, on c's CPU.  The first three in the source's interrupt.
 */
bool xenoprof_charge(struct xenoprof_cpu *c, s_time_t began);
uint32_t xenoprof_random(struct xenoprof_cpu *c, uint32_t below);
uint64_t xenoprof_next_period(struct xenoprof_cpu *c, unsigned int event);
void xenoprof_tending_start(struct xenoprof_cpu *c);
void xenoprof_tending_stop(struct xenoprof_cpu *c);

/* xenoprof_timer.c */
extern const struct xenoprof_source xenoprof_timer_source;

/* xenoprof_times.c */
struct xenoprof_status xenoprof_get_vcpu(struct xenoprof_vcpu_times *times);

/* The architecture's part. */
extern const struct xenoprof_source arch_xenoprof_pmu_source;

/* From xenoprof_init(). */
void arch_xenoprof_init(void);

/*
 * On the CPU in question, with interrupts off: prove that its counters count
 * and can take these events, and change nothing.
 */
struct xenoprof_status arch_xenoprof_probe(const struct xenoprof_event *events,
                                           unsigned int nr_events,
                                           struct xenoprof_pmu *pmu);

/* Interrupt or NMI: fill in pc, mode, root, guest, for_others and frames. */
void arch_xenoprof_capture(const struct cpu_user_regs *regs,
                           struct xenoprof_capture *cap, unsigned int depth);

/* Softirq, while cap's vCPU is current: its root, if that was not yet known. */
uint64_t arch_xenoprof_settled_root(const struct xenoprof_capture *cap);

/*
 * Softirq, with no lock of Xen's held.  Write the state and stack windows of
 * the current vCPU, and return their size: 0 if it has moved on since cap.
 */
unsigned int arch_xenoprof_guest_state(const struct xenoprof_capture *cap,
                                       const struct xenoprof_config *config,
                                       bool deep,
                                       struct xenoprof_guest_state *state);

/*
 * Likewise: make the reads, and find the pages of code that cap and state lead
 * to.  state is NULL if no stack was copied.
 */
unsigned int arch_xenoprof_findings(const struct xenoprof_capture *cap,
                                    const struct xenoprof_read_list *list,
                                    const struct xenoprof_guest_state *state,
                                    struct xenoprof_pages_seen *seen,
                                    struct xenoprof_findings *findings);

/* A migration that is under way must send again what Xen has written there. */
void arch_xenoprof_mark_dirty(struct page_info *page);

/* Only for a Xen whose XSM has no hook for profiling: the nearest it has. */
bool arch_xenoprof_xsm_allows(struct domain *currd, bool control);

/* Under xenoprof_lock, for the session's owner: XENOPROF_OP_arch. */
struct xenoprof_status arch_xenoprof_op(struct xenoprof_op *op,
                                        XEN_GUEST_HANDLE_PARAM(void) arg);

/* Fill in machine and cpu_family, and add the flags that are the machine's. */
void arch_xenoprof_identify(struct xenoprof_info *info);

/* Under xenoprof_lock: fill in type, paging, and what it knows of the kernel.
 */
void arch_xenoprof_describe(const struct domain *d,
                            struct xenoprof_domain *info);

#endif /* __XEN_XENOPROF_CORE_H__ */
