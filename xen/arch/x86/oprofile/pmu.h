/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: what differs between the vendors' counters. */
#ifndef __X86_OPROFILE_PMU_H__
#define __X86_OPROFILE_PMU_H__

#include <xen/xenoprof_core.h>

#include <asm/nmi.h>

/* Event-select bits that both vendors share. */
#define EVTSEL_USR (1ul << 16)
#define EVTSEL_OS  (1ul << 17)
#define EVTSEL_INT (1ul << 20)
#define EVTSEL_EN  (1ul << 22)
#define EVTSEL_CODE \
    0xff84fffful /* event, unit mask, edge, invert, count mask */

/* A counter is named by its bit in the global control and status registers. */
#define FIRST_FIXED   32
#define GENERAL_SLOTS 0xfffffffful

/* One CPU's counters.  A register that it lacks is 0. */
struct pmu_layout {
    unsigned int version;
    uint64_t slots;     /* the counters that exist */
    unsigned int width; /* of the general counters */
    unsigned int fixed_width;
    uint32_t select, counter, stride; /* general counter 0, and the step */
    uint32_t fixed_control, fixed_counter;
    uint32_t global_control, global_status, global_clear;
    uint32_t missing_events; /* the vendor's own use */
    uint32_t core_kind;      /* of a hybrid part, or else 0 */
};

struct pmu_vendor {
    unsigned int id; /* XENOPROF_PMU_* */
    uint64_t cycles; /* the event that proves a counter alive */
    uint64_t code_bits;
    /* Describe this CPU.  False if it has no counters that we can drive. */
    bool (*describe)(struct pmu_layout *layout);
    /* If cores can differ: whether a code means the same on all kinds. */
    bool (*is_portable)(uint64_t code);
    /* The counters that can count this event. */
    uint64_t (*slots_for)(const struct pmu_layout *layout, uint64_t code);
};

extern const struct pmu_vendor xenoprof_pmu_amd, xenoprof_pmu_intel;

/* With its jitter, a period must fit Intel's sign-extended 32-bit writes. */
#define MAX_PERIOD 2000000000ul

/* Where each event is to be counted on one CPU. */
struct pmu_plan {
    struct pmu_layout layout;
    uint8_t slot[XENOPROF_MAX_EVENTS];
    uint64_t slots; /* all of them, as a set */
    bool has_watchdog;
};

/* On the CPU in question, with interrupts off.  Changes nothing. */
struct xenoprof_status xenoprof_pmu_plan(const struct xenoprof_event *events,
                                         unsigned int nr_events,
                                         struct pmu_plan *plan,
                                         struct xenoprof_pmu *info);

static inline uint32_t select_msr(const struct pmu_layout *layout,
                                  unsigned int slot)
{
    return layout->select + slot * layout->stride;
}

static inline uint32_t counter_msr(const struct pmu_layout *layout,
                                   unsigned int slot)
{
    return slot < FIRST_FIXED ? layout->counter + slot * layout->stride
                              : layout->fixed_counter + slot - FIRST_FIXED;
}

static inline uint64_t counter_mask(const struct pmu_layout *layout,
                                    unsigned int slot)
{
    return (1ul << (slot < FIRST_FIXED ? layout->width : layout->fixed_width)) -
           1;
}

/* A fixed counter's four bits in the fixed control register. */
#define FIXED_OS  1ul
#define FIXED_USR 2ul
#define FIXED_INT 8ul
#define FIXED_ALL 15ul

static inline uint64_t fixed_field(unsigned int slot, uint64_t bits)
{
    return bits << (4 * (slot - FIRST_FIXED));
}

/* Switching vPMU off later leaves dom0's counters loaded, so it is for good. */
extern bool xenoprof_vpmu_booted;

/* Xen's NMI callback while nobody has borrowed it. */
extern nmi_callback_t *xenoprof_usual_nmi_callback;

#endif /* __X86_OPROFILE_PMU_H__ */
