/* SPDX-License-Identifier: GPL-2.0-or-later */
/* On ia64 the counters are set up through perfmon's commands: one context, for all CPUs. */
#ifndef XP_SOURCE_XEN_PERFMON_H
#define XP_SOURCE_XEN_PERFMON_H

#include "capture/cpu.h"

/* Whether a session of this configuration goes through perfmon. */
bool xp_uses_perfmon(const struct xp_cpu *cpu, const struct xenoprof_config *config);
/* Create the context, and load it. On failure it stays, until closing the device destroys it. */
bool xp_perfmon_load(int device, const struct xenoprof_event *events, uint32_t count, struct xp_error *error);
/* Start or stop the counters. */
bool xp_perfmon_switch(int device, bool on, struct xp_error *error);

#endif
