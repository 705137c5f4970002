/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What can be told from A64 instructions, without a disassembler. */
#ifndef XP_ARCH_ARM64_CODE_H
#define XP_ARCH_ARM64_CODE_H

#include "arch/arch.h"

/* These are the functions of its architecture's table that have the same names. */
uint64_t xp_arm64_guess_branch_target(const uint8_t *bytes, size_t size, uint64_t address);
uint64_t xp_arm64_guess_current_task(const uint8_t *pages, const uint64_t *addresses, size_t count);
size_t xp_arm64_find_used_addresses(const uint8_t *code, size_t size, uint64_t address,
				    uint64_t used[XP_MAX_USED_ADDRESSES]);

#endif
