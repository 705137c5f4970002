/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guess, from a Linux's code alone, at where its per-CPU data has the current task. */
#ifndef XP_ARCH_X86_CURRENT_TASK_H
#define XP_ARCH_X86_CURRENT_TASK_H

#include "base/base.h"

uint64_t xp_x86_guess_current_task(const uint8_t *pages, const uint64_t *addresses, size_t count);

#endif
