/* SPDX-License-Identifier: GPL-2.0-or-later */
/* arm64's page tables, with pages of 4 KiB. A top-level table serves one half of the addresses. */
#ifndef XP_ARCH_ARM64_PAGING_H
#define XP_ARCH_ARM64_PAGING_H

#include "arch/arch.h"

/* The walk_page_table() and the find_kernel_text() of its architecture: for addresses of 48 bits, and of 39. */
bool xp_arm64_walk_four_levels(const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
			       uint64_t *physical);
bool xp_arm64_walk_three_levels(const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
				uint64_t *physical);
uint64_t xp_arm64_find_text_in_four_levels(uint64_t table, xp_page_getter *get_page, void *context);
uint64_t xp_arm64_find_text_in_three_levels(uint64_t table, xp_page_getter *get_page, void *context);

#endif
