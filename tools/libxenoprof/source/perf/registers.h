/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A program's registers, as this machine's perf_event gives them. */
#ifndef XP_SOURCE_PERF_REGISTERS_H
#define XP_SOURCE_PERF_REGISTERS_H

#include "arch/stack.h"

/* Those that the unwinder can use, as sample_regs_user. */
uint64_t xp_perf_register_mask(void);
/* Fill them in from a sample's values. Set is_32bit first. Returns what follows the values. */
const uint64_t *xp_perf_take_registers(const uint64_t *values, struct xp_registers *registers);

#endif
