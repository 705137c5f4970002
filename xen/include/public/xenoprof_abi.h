/* SPDX-License-Identifier: MIT */
/*
 * The xenoprof ABI, shared by Xen, the driver and the tools.
 *
 * long xenoprof_op(int op, struct xenoprof_op *arg);       hypercall 31
 *
 * No structure holds a pointer or implicit padding, so 32- and 64-bit callers
 * share one layout.  The includer supplies the uintN_t types.
 */
#ifndef __XEN_PUBLIC_XENOPROF_ABI_H__
#define __XEN_PUBLIC_XENOPROF_ABI_H__

#include "xenoprof_perfmon.h"

#define XENOPROF_ABI_VERSION 1

/* Operations.  0-17 were the legacy ones, and fail with EOPNOTSUPP. */
#define XENOPROF_OP_get_info   32 /* u.info     anyone                    */
#define XENOPROF_OP_open       33 /* -          a control domain          */
#define XENOPROF_OP_close      34 /* -          the owner                 */
#define XENOPROF_OP_probe_pmu  35 /* u.pmu      the owner                 */
#define XENOPROF_OP_configure  36 /* u.config   the owner; events follow  */
#define XENOPROF_OP_start      37 /* -          the owner                 */
#define XENOPROF_OP_stop       38 /* -          the owner                 */
#define XENOPROF_OP_set_domain 39 /* u.domain   the owner                 */
#define XENOPROF_OP_get_cpu    40 /* u.cpu      the owner                 */
#define XENOPROF_OP_get_domain 41 /* u.domain   owner or active domain    */
#define XENOPROF_OP_get_event  42 /* u.event    owner or active domain    */
#define XENOPROF_OP_attach     43 /* u.ring     likewise; frames follow   */
#define XENOPROF_OP_detach     44 /* u.ring     owner or active domain    */
#define XENOPROF_OP_arch       45 /* see below  the owner; not on x86     */
#define XENOPROF_OP_get_symbol 46 /* u.symbol   the owner                 */
#define XENOPROF_OP_set_reads  47 /* u.reads    the owner; reads follow   */
#define XENOPROF_OP_get_vcpu   48 /* u.vcpu     the owner                 */

/* XENOPROF_OP_arch takes u.perfmon on ia64, and u.listed on arm64. */

/* Causes of failure, in xenoprof_op.error, with the errno that is returned. */
#define XENOPROF_OK               0
#define XENOPROF_ERR_VERSION      1  /* EINVAL  detail: Xen's version      */
#define XENOPROF_ERR_INVALID      2  /* EINVAL  bad flags or padding       */
#define XENOPROF_ERR_NOT_CONTROL  3  /* EPERM                              */
#define XENOPROF_ERR_NOT_ACTIVE   4  /* EPERM                              */
#define XENOPROF_ERR_XSM          5  /* EACCES                             */
#define XENOPROF_ERR_SESSION_HELD 6  /* EBUSY   detail: the owner's id     */
#define XENOPROF_ERR_NO_SESSION   7  /* ENOENT                             */
#define XENOPROF_ERR_RUNNING      8  /* EBUSY                              */
#define XENOPROF_ERR_UNCONFIGURED 9  /* EINVAL                             */
#define XENOPROF_ERR_NO_MEMORY    10 /* ENOMEM                             */
#define XENOPROF_ERR_FAULT        11 /* EFAULT  in the trailing array      */
#define XENOPROF_ERR_NO_DOMAIN    12 /* ESRCH                              */
#define XENOPROF_ERR_NO_INDEX     13 /* ENXIO   no such vCPU, CPU or event */
#define XENOPROF_ERR_RING_SIZE    14 /* ERANGE  detail: the most pages     */
#define XENOPROF_ERR_RING_EXISTS  15 /* EEXIST                             */
#define XENOPROF_ERR_BAD_FRAME    16 /* EINVAL  detail: its index          */
#define XENOPROF_ERR_PERIOD       17 /* ERANGE  detail: the event          */
#define XENOPROF_ERR_DEPTH        18 /* ERANGE  stack depth or bytes       */
#define XENOPROF_ERR_EVENT_COUNT  19 /* E2BIG   detail: free counters      */
#define XENOPROF_ERR_EVENT        20 /* EINVAL  detail: the event          */
#define XENOPROF_ERR_NO_PMU       21 /* ENODEV  detail: the CPU            */
#define XENOPROF_ERR_PMU_DEAD     22 /* EIO     detail: the CPU            */
#define XENOPROF_ERR_PMU_WATCHDOG 23 /* EBUSY                              */
#define XENOPROF_ERR_PMU_VPMU     24 /* EBUSY                              */
#define XENOPROF_ERR_PMU_FIRMWARE 25 /* EBUSY   detail: the CPU            */
#define XENOPROF_ERR_UNSUPPORTED  26 /* ENOSYS                             */
#define XENOPROF_ERR_NO_CONTEXT   27 /* EINVAL                             */
#define XENOPROF_ERR_CONTEXT_HELD 28 /* EBUSY                              */
#define XENOPROF_ERR_LOADED       29 /* EBUSY                              */
#define XENOPROF_ERR_REGISTER     30 /* EINVAL  detail: its index          */
#define XENOPROF_ERR_NMI_HELD     31 /* EBUSY   as by the live patcher     */
#define XENOPROF_ERR_PMU_IRQ      32 /* ENODEV  detail: the CPU            */

/* Limits. */
#define XENOPROF_PAGE_SIZE       4096
#define XENOPROF_MAX_EVENTS      16
#define XENOPROF_MAX_RING_PAGES  1024 /* data pages of an owner's ring */
#define XENOPROF_MAX_GUEST_PAGES 512  /* and of an active domain's own */
#define XENOPROF_MAX_XEN_FRAMES  32
#define XENOPROF_MAX_DEPTH       128
#define XENOPROF_MAX_STACK_BYTES 16384
#define XENOPROF_MAX_READS       24
#define XENOPROF_MAX_READ_BYTES  4608 /* of all reads of a list */
#define XENOPROF_MAX_CODE_PAGES  24
#define XENOPROF_MIN_TIMER_NS    100000
#define XENOPROF_MAX_TIMER_NS    1000000000
#define XENOPROF_MIN_PERIOD      500

/* A trace event in the subclass TRC_PV_ENTRY.  Its one word means nothing. */
#define XENOPROF_TRC_RETURN 0x2010f0

/* Domain ids with a special meaning: Xen's DOMID_INVALID and DOMID_IDLE. */
#define XENOPROF_DOMID_DEFAULT 0x7ff4
#define XENOPROF_DOMID_IDLE    0x7fff

#define XENOPROF_MODE_USER   0
#define XENOPROF_MODE_KERNEL 1
#define XENOPROF_MODE_XEN    2
#define XENOPROF_MODE_IDLE   3

#define XENOPROF_ROLE_UNLISTED 0 /* counted, without addresses */
#define XENOPROF_ROLE_PASSIVE  1 /* sampled for the owner */
#define XENOPROF_ROLE_ACTIVE   2 /* and for itself */
#define XENOPROF_ROLE_CONTROL  3 /* only in xenoprof_info */

#define XENOPROF_STATE_CLOSED  0
#define XENOPROF_STATE_STOPPED 1
#define XENOPROF_STATE_RUNNING 2

#define XENOPROF_SOURCE_NONE  0
#define XENOPROF_SOURCE_TIMER 1
#define XENOPROF_SOURCE_PMU   2

struct xenoprof_config {
    uint32_t source;      /* XENOPROF_SOURCE_* */
    uint32_t nr_events;   /* the timer has one, with its period in ns */
    uint32_t depth;       /* most callers to keep; 0 for no stacks */
    uint32_t stack_bytes; /* most bytes of guest stack in one record */
};

struct xenoprof_event {
    uint64_t code;   /* event-select bits, less enable and filter bits */
    uint64_t period; /* mean number of events between samples */
    uint32_t modes;  /* 1 << XENOPROF_MODE_{USER,KERNEL,XEN} */
    uint32_t index;  /* IN for get_event, otherwise 0 */
    char name[64];   /* opaque to Xen, and shown to active domains */
};

/* All OUT.  Other domains than control and active ones get only the first 4. */
struct xenoprof_info {
    uint16_t domid; /* the caller's */
    uint8_t role;   /* XENOPROF_ROLE_* */
    uint8_t pad;
    uint32_t nr_vcpus;   /* the caller's */
    uint32_t state;      /* XENOPROF_STATE_* */
    uint32_t generation; /* changes with each configuration */
    uint64_t now;        /* Xen system time, in ns */
    struct xenoprof_config config;
#define XENOPROF_INFO_FRAME_POINTERS (1u << 0) /* Xen's stack can be walked */
#define XENOPROF_INFO_HIDE_XEN       (1u << 1) /* for this caller */
#define XENOPROF_INFO_LIVE_PATCH     (1u << 2) /* not built in */
#define XENOPROF_INFO_READS          (1u << 3) /* set_reads, and DEEP_STACKS */
/* get_vcpu, TRACE_RETURNS, a tick's delay and a CPU's cost_ns. */
#define XENOPROF_INFO_TIMES          (1u << 4)
    uint32_t flags;
    uint32_t nr_cpus;       /* control only: one more than the highest CPU id */
    uint32_t cpu_khz;       /* control only */
    uint32_t build_id_size; /* 0 if Xen has none, or hides it */
    uint8_t build_id[32];
#define XENOPROF_MACHINE_IA64   50 /* ELF's numbers */
#define XENOPROF_MACHINE_X86_64 62
#define XENOPROF_MACHINE_ARM64  183
    uint32_t machine;
    uint32_t cpu_family; /* on arm64, the MIDR of CPU 0 */
};

/* All OUT: what every online CPU offers. */
struct xenoprof_pmu {
#define XENOPROF_PMU_AMD     1
#define XENOPROF_PMU_INTEL   2
#define XENOPROF_PMU_ITANIUM 3 /* its version is the CPU family */
#define XENOPROF_PMU_ARM     4 /* its version is the field PMUVer */
    uint32_t vendor;
    uint32_t version;
    uint32_t nr_general, nr_fixed; /* free counters */
    uint64_t max_period;
    uint32_t cycles_khz; /* measured rate of the cycle event */
    uint32_t pad;
};

struct xenoprof_domain {
    /*
     * set_domain: the domain, or XENOPROF_DOMID_DEFAULT for all without a role
     * of their own.  get_domain: IN, the least id wanted; OUT, the one found.
     */
    uint16_t domid;
    uint8_t role;
#define XENOPROF_DOMAIN_STACKS        (1u << 0) /* read its stacks */
#define XENOPROF_DOMAIN_HIDE_XEN      (1u << 1) /* show it no address of Xen's */
/* Copy as much of a program's stack as fits, and that of a 32-bit one too. */
#define XENOPROF_DOMAIN_DEEP_STACKS   (1u << 2)
/* While Xen traces, end each of its PV hypercalls with XENOPROF_TRC_RETURN. */
#define XENOPROF_DOMAIN_TRACE_RETURNS (1u << 3)
    uint8_t flags;

    /* The rest is OUT, from get_domain. */
#define XENOPROF_TYPE_PV  1
#define XENOPROF_TYPE_HVM 2 /* PVH too */
    uint8_t type;
#define XENOPROF_PAGING_DIRECT 0 /* page tables hold machine frames */
#define XENOPROF_PAGING_HAP    1
#define XENOPROF_PAGING_SHADOW 2
    uint8_t paging;
    uint16_t pad;
    uint32_t nr_vcpus;
    uint32_t nr_own_rings;  /* rings that it has attached for itself */
    uint8_t handle[16];     /* the toolstack's UUID */
    uint64_t syscall_entry; /* 0 until its kernel has set one */
    uint64_t lost;          /* its samples that found the owner's rings full */
    uint64_t own_stored, own_lost;
    uint64_t root; /* a recent page-table root of vCPU 0's, or 0 */
    /* On arm64 that is TTBR1's table, this is TCR, and there is no entry. */
    uint64_t paging_control;
};

/* All but .cpu are OUT.  Once stopped, taken == stored + lost. */
struct xenoprof_cpu_counts {
    uint32_t cpu;
    uint32_t error; /* why this CPU, onlined during the run, takes no samples */
    uint64_t taken, stored, lost;
    uint64_t missed;   /* timer ticks that never fired */
    uint64_t filtered; /* overflows in a mode that the event leaves out */
    uint64_t sampling_ns, throttled_ns;
    uint64_t counted[XENOPROF_MAX_EVENTS]; /* events; exact once stopped */
#define XENOPROF_CPU_OFFLINE (1u << 0)
    uint32_t flags; /* an older Xen leaves this as it was given */
    uint32_t pad;
    uint64_t cost_ns; /* spent in taking samples and in writing them */
};

/* The scheduler's own account of a vCPU, since it was made. */
struct xenoprof_vcpu_times {
    uint16_t domid;                  /* IN */
    uint16_t vcpu;                   /* IN */
    uint16_t cpu;                    /* where it runs, or last ran */
#define XENOPROF_VCPU_DOWN (1u << 0) /* its guest has not brought it up */
    uint16_t flags;
    uint64_t running_ns, runnable_ns, blocked_ns;
    uint64_t offline_ns; /* paused, capped or down */
};

/*
 * The owner names any domain's vCPU, or XENOPROF_DOMID_IDLE and a CPU; an
 * active domain names its own.  For attach, 1 + nr_pages uint64_t frame
 * numbers follow the operation: the header page, then the data.
 */
struct xenoprof_ring_id {
    uint16_t domid;
    uint16_t pad;
    uint32_t vcpu;
    uint32_t nr_pages; /* a power of two; 0 for detach */
    uint32_t pad2;
};

/* The function of a live patch that holds an address, or else NO_INDEX. */
struct xenoprof_symbol {
    uint64_t address; /* IN: any in the function; OUT: its first */
    uint32_t size;
    uint32_t pad;
    char name[128]; /* both end with a NUL, and may have been cut */
    char patch[96];
};

/* One of Xen's own symbols, which Arm's Xen has no other way to tell. */
struct xenoprof_listed_symbol {
    uint32_t number; /* IN: from 0, until NO_INDEX */
    uint32_t type;   /* nm's letter */
    uint64_t address;
    char name[128];
};

/*
 * A list of reads from a domain's kernel, which Xen makes at each of its
 * samples.  With it the owner can learn which task ran, and Xen need know
 * nothing of tasks.  nr_reads struct xenoprof_read follow the operation.
 */
struct xenoprof_reads {
    uint16_t domid;
    uint16_t nr_reads; /* 0 takes the list away */
    uint32_t id;       /* opaque to Xen, and copied to the findings */
};

/* A read at base + offset.  It fails if its base is a read that failed. */
struct xenoprof_read {
    uint64_t offset;
    uint16_t size; /* in bytes; its place in the findings is whole words */
#define XENOPROF_BASE_CPU 0xff /* the kernel's pointer to its per-CPU data */
    uint8_t base;              /* or the first word of that earlier read */
#define XENOPROF_READ_ADDRESS (1u << 0) /* give where it lies, as root does */
    uint8_t flags;
    uint32_t pad;
};

struct xenoprof_op {
    uint32_t version; /* IN: XENOPROF_ABI_VERSION */
    uint32_t error;   /* OUT: XENOPROF_ERR_*.  An unpatched Xen leaves it. */
    uint32_t detail;  /* OUT */
    uint32_t pad;
    union {
        uint8_t bytes[240];
        struct xenoprof_info info;
        struct xenoprof_pmu pmu;
        struct xenoprof_config config;
        struct xenoprof_event event;
        struct xenoprof_domain domain;
        struct xenoprof_cpu_counts cpu;
        struct xenoprof_ring_id ring;
        struct xenoprof_perfmon perfmon;
        struct xenoprof_symbol symbol;
        struct xenoprof_listed_symbol listed;
        struct xenoprof_reads reads;
        struct xenoprof_vcpu_times vcpu;
    } u;
};

/*
 * The first page of a ring.  head and tail count bytes and wrap at 2^32.
 *
 *   Xen                             consumer
 *   read tail        (acquire, A)   read head        (acquire, C)
 *   write a record                  read records
 *   write head       (release, B)   write tail       (release, D)
 *
 * B pairs with C, and D with A.  Attaching carries on from the head and the
 * counts that it finds, so a ring can be lent again with records unread.
 */
struct xenoprof_ring_header {
    /* Written by Xen. */
    uint32_t head;
    uint32_t attached; /* cleared by Xen's last write to these pages */
    uint64_t stored;
    uint64_t lost; /* only in an active domain's own rings */
    uint64_t pad0[5];
    /* Written by the consumer. */
    uint32_t tail;
    uint32_t pad1[15];
    /* Written by the consumer's vCPU at each task switch. */
    uint64_t tag;
};

/* Records are multiples of 8 bytes, never wrap, and all begin like this. */
struct xenoprof_record {
    uint16_t size;
#define XENOPROF_RECORD_PAD    0
#define XENOPROF_RECORD_SAMPLE 1
    uint8_t type;
    uint8_t mode; /* XENOPROF_MODE_* */
    uint16_t domid;
    uint16_t vcpu;
};

struct xenoprof_sample {
    struct xenoprof_record record;
    uint16_t cpu; /* in an active domain's own rings, the vCPU again */
#define XENOPROF_SAMPLE_NO_ADDRESS (1u << 0) /* unlisted, hidden or nested */
#define XENOPROF_SAMPLE_TAGGED     (1u << 1)
#define XENOPROF_SAMPLE_GUEST      (1u << 2) /* a guest state follows */
#define XENOPROF_SAMPLE_UNJOINED   (1u << 3) /* the guest had moved on */
#define XENOPROF_SAMPLE_XEN_CUT    (1u << 4) /* Xen's stack is incomplete */
#define XENOPROF_SAMPLE_FINDINGS   (1u << 5) /* they follow Xen's frames */
    uint16_t flags;
    uint8_t event;
    uint8_t nr_frames; /* Xen's callers follow, innermost first */
#define XENOPROF_DELAY_UNIT_NS 16
    uint16_t delay; /* how late a tick's interrupt came, up to UINT16_MAX */
    uint64_t time;
    uint64_t pc;
    uint64_t root; /* page-table root: for PV the kernel's, on Arm TTBR0 */
    uint64_t tag;
};

/* The words of each read that worked follow, and then the pages. */
struct xenoprof_findings {
    uint32_t id;
    uint32_t failed; /* a bit for each read */
    uint16_t nr_words;
    uint16_t nr_pages;
    uint32_t pad;
};

/*
 * A page of a program's code that its PC, or a word of its stack, points into.
 * It can tell what was mapped there after the program has gone.  One of the
 * stack's may be left out if it has come before, with the same words found.
 */
struct xenoprof_code_page {
    uint64_t address;
    uint64_t frame; /* as the guest numbers its RAM */
#define XENOPROF_CODE_WORD_AT 2048
    uint64_t word; /* from that offset, to see whether the frame was reused */
};

struct xenoprof_guest_state {
    uint64_t pc, sp, fp;
    uint8_t mode;
#define XENOPROF_GUEST_NOT_64BIT (1u << 0)
    uint8_t flags;
    uint16_t nr_windows;
    uint32_t pad;
};

/* A copy of guest memory; size bytes follow. */
struct xenoprof_window {
/* The one word at this address is no memory, but the link register. */
#define XENOPROF_WINDOW_LINK (~(uint64_t)7)
    uint64_t address;
    uint32_t size;
    uint32_t pad;
};

#endif /* __XEN_PUBLIC_XENOPROF_ABI_H__ */
