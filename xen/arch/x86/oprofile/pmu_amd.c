/* SPDX-License-Identifier: GPL-2.0-only */
/* xenoprof on x86: AMD's core counters from family 10h on, and Hygon's. */

#include <xen/lib.h>

#include <asm/processor.h>

#include "pmu.h"

#define LEGACY_SELECT  0xc0010000u
#define LEGACY_COUNTER 0xc0010004u
#define CORE_SELECT    0xc0010200u /* selects and counters alternate */
#define GLOBAL_STATUS  0xc0000300u
#define GLOBAL_CONTROL 0xc0000301u
#define GLOBAL_CLEAR   0xc0000302u

#define LEAF_FEATURES     0x80000001u
#define ECX_CORE_COUNTERS (1u << 23)
#define LEAF_PERFMON      0x80000022u
#define EAX_PERFMON_V2    (1u << 0)

#define EVENT_HIGH_BITS 0xf00000000ul
#define EVENT_NUMBER    (EVENT_HIGH_BITS | 0xff)

/* From Zen on, it can rise faster than one counter does, and so needs two. */
#define ZEN_FLOPS 0x003

static bool cf_check amd_describe(struct pmu_layout *layout)
{
    unsigned int nr = 4;

    if ( boot_cpu_data.x86 < 0x10 )
        return false;

    *layout = (struct pmu_layout){
        .width = 48,
        .select = LEGACY_SELECT,
        .counter = LEGACY_COUNTER,
        .stride = 1,
    };

    if ( cpuid_ecx(LEAF_FEATURES) & ECX_CORE_COUNTERS )
    {
        nr = 6;
        layout->version = 1;
        layout->select = CORE_SELECT;
        layout->counter = CORE_SELECT + 1;
        layout->stride = 2;
    }

    if ( layout->version && cpuid_eax(0x80000000u) >= LEAF_PERFMON &&
         (cpuid_eax(LEAF_PERFMON) & EAX_PERFMON_V2) )
    {
        nr = min(cpuid_ebx(LEAF_PERFMON) & 0xf, nr);
        layout->version = 2;
        layout->global_control = GLOBAL_CONTROL;
        layout->global_status = GLOBAL_STATUS;
        layout->global_clear = GLOBAL_CLEAR;
    }

    layout->slots = (1ul << nr) - 1;

    return nr;
}

/* Family 15h wires each of its units to only some of the six counters. */
static uint64_t family15_slots(unsigned int event)
{
    switch ( event & 0x0f0 )
    {
    case 0x000:
    case 0x010:
        return 0x08; /* floating point */

    case 0x060:
    case 0x070:
    case 0x080:
    case 0x090:
    case 0x0d0:
        return 0x07; /* cache unit, fetch and decode */

    case 0x0e0:
    case 0x0f0:
        return 0; /* northbridge */
    }

    return 0x3f;
}

static uint64_t cf_check amd_slots_for(const struct pmu_layout *layout,
                                       uint64_t code)
{
    if ( boot_cpu_data.x86 >= 0x17 && (code & EVENT_NUMBER) == ZEN_FLOPS )
        return 0;
    if ( boot_cpu_data.x86 == 0x15 && layout->version )
        return layout->slots & family15_slots(code & 0xff);

    return layout->slots;
}

const struct pmu_vendor xenoprof_pmu_amd = {
    .id = XENOPROF_PMU_AMD,
    .cycles = 0x76,
    .code_bits = EVTSEL_CODE | EVENT_HIGH_BITS,
    .describe = amd_describe,
    .slots_for = amd_slots_for,
};
