/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: Intel's architectural counters, version 2 and later. */

#include <xen/lib.h>

#include <asm/processor.h>

#include "pmu.h"

#define GENERAL_SELECT  0x186u
#define GENERAL_COUNTER 0x0c1u
#define FIXED_COUNTER   0x309u
#define FIXED_CONTROL   0x38du
#define GLOBAL_STATUS   0x38eu
#define GLOBAL_CONTROL  0x38fu
#define GLOBAL_CLEAR    0x390u

#define LEAF_PERFMON   0xau
#define LEAF_CORE_KIND 0x1au

/* Beyond these, the registers above belong to something else. */
#define MAX_GENERAL 8u
#define MAX_FIXED   3u

/*
 * Reference cycles have no event code: this is the customary stand-in.  Every
 * code of event 0 stands for a fixed counter, and no general one can count it.
 */
#define EVENT_NUMBER     0xff
#define REFERENCE_CYCLES 0x0300

/* In the order of the bits of CPUID 0xa's ebx. */
static const uint16_t architectural_events[] = {
    0x003c, 0x00c0, 0x013c, 0x4f2e, 0x412e, 0x00c4, 0x00c5,
};

static const uint16_t fixed_events[MAX_FIXED] = {
    0x00c0,
    0x003c,
    REFERENCE_CYCLES,
};

/* Asked of each CPU, since the cores of a hybrid part differ. */
static bool cf_check intel_describe(struct pmu_layout *layout)
{
    unsigned int eax, ebx, ecx, edx, known_events;
    uint64_t fixed;

    if ( cpuid_eax(0) < LEAF_PERFMON )
        return false;

    cpuid(LEAF_PERFMON, &eax, &ebx, &ecx, &edx);
    known_events = min(eax >> 24, 31u);
    *layout = (struct pmu_layout){
        .version = eax & 0xff,
        .slots = (1ul << min((eax >> 8) & 0xff, MAX_GENERAL)) - 1,
        .width = (eax >> 16) & 0xff,
        .fixed_width = (edx >> 5) & 0xff,
        .select = GENERAL_SELECT,
        .counter = GENERAL_COUNTER,
        .stride = 1,
        .fixed_control = FIXED_CONTROL,
        .fixed_counter = FIXED_COUNTER,
        .global_control = GLOBAL_CONTROL,
        .global_status = GLOBAL_STATUS,
        .global_clear = GLOBAL_CLEAR,
        .missing_events = ebx | (~0u << known_events),
    };
    if ( cpuid_eax(0) >= LEAF_CORE_KIND )
        layout->core_kind = cpuid_eax(LEAF_CORE_KIND);
    if ( layout->version < 2 || !layout->slots || layout->width < 32 ||
         layout->width > 63 )
        return false;

    fixed = (1ul << (edx & 0x1f)) - 1;
    if ( layout->version >= 5 )
        fixed |= ecx;
    if ( layout->fixed_width >= 32 && layout->fixed_width <= 63 )
        layout->slots |= (fixed & ((1u << MAX_FIXED) - 1)) << FIRST_FIXED;

    return true;
}

static bool cf_check intel_is_portable(uint64_t code)
{
    unsigned int i;

    for ( i = 0; i < ARRAY_SIZE(architectural_events); i++ )
        if ( (code & 0xffff) == architectural_events[i] )
            return true;

    return code == REFERENCE_CYCLES;
}

static uint64_t cf_check intel_slots_for(const struct pmu_layout *layout,
                                         uint64_t code)
{
    uint64_t slots = code & EVENT_NUMBER ? GENERAL_SLOTS : 0;
    unsigned int i;

    for ( i = 0; i < ARRAY_SIZE(architectural_events); i++ )
        if ( (code & 0xffff) == architectural_events[i] &&
             (layout->missing_events & (1u << i)) )
            return 0;

    for ( i = 0; i < MAX_FIXED; i++ )
        if ( code == fixed_events[i] )
            slots |= 1ul << (FIRST_FIXED + i);

    return slots & layout->slots;
}

const struct pmu_vendor xenoprof_pmu_intel = {
    .id = XENOPROF_PMU_INTEL,
    .cycles = 0x3c,
    .code_bits = EVTSEL_CODE,
    .describe = intel_describe,
    .is_portable = intel_is_portable,
    .slots_for = intel_slots_for,
};
