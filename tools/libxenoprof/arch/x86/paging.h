/* SPDX-License-Identifier: GPL-2.0-or-later */
/* x86-64's page tables of four levels. */
#ifndef XP_ARCH_X86_PAGING_H
#define XP_ARCH_X86_PAGING_H

#include "arch/arch.h"

/* The walk_page_table() of its architecture. */
bool xp_x86_walk_page_table(const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
			    uint64_t *physical);
/* The same with five levels. */
bool xp_x86_walk_five_levels(const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
			     uint64_t *physical);
/* And its maps_same_program(). */
bool xp_x86_maps_same_program(const uint8_t *top, const uint8_t *other);

#endif
