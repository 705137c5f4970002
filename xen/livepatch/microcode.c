/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof as a live patch: the hook around the loading of microcode.  It is on
 * the function that stops the machine for that, whose name does not change.
 */

#include "livepatch.h"

static int detour_stop_machine_run(int (*fn)(void *), void *data,
                                   unsigned int cpu)
{
    int rc;

    xenoprof_pause_counters();
    rc = original_stop_machine_run(fn, data, cpu);
    xenoprof_resume_counters();

    return rc;
}
DETOUR(stop_machine_run);
