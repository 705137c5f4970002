/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The physical memory of a made-up x86-64 guest, and a way to write its page tables. */
#ifndef GUEST_MEMORY_H
#define GUEST_MEMORY_H

#include "base/base.h"

enum { PRESENT = 1 << 0, WRITE_THROUGH = 1 << 3, CACHE_DISABLE = 1 << 4, LARGE = 1 << 7 };
/* Page tables are taken from the first half, and the second is for data. Frames beyond it cannot be read. */
enum { GUEST_MEMORY_SIZE = 4 << 20, GUEST_DATA = GUEST_MEMORY_SIZE / 2 };

static _Alignas(XP_PAGE_SIZE) uint8_t guest_memory[GUEST_MEMORY_SIZE];
static uint64_t last_table;

/* Every second page, so that each has room for KPTI's table behind it. */
static inline uint64_t new_table(void)
{
	last_table += 2 * XP_PAGE_SIZE;
	return last_table;
}

/* The entry for an address at a level from 1, for 4 KiB, to 4. Tables that are missing on the way are made. */
static inline uint64_t *entry_for(uint64_t top, uint64_t address, int level)
{
	uint64_t table = top;

	for (int at = 4;; at--) {
		uint64_t *entry = (uint64_t *)(guest_memory + table) + (address >> (3 + 9 * at)) % 512;

		if (at == level)
			return entry;
		if (!*entry)
			*entry = new_table() | PRESENT;
		table = *entry & ~(XP_PAGE_SIZE - 1);
	}
}

static inline bool copy_frame(uint64_t frame, uint8_t *page)
{
	if (frame >= GUEST_MEMORY_SIZE / XP_PAGE_SIZE)
		return false;
	memcpy(page, guest_memory + frame * XP_PAGE_SIZE, XP_PAGE_SIZE);
	return true;
}

#endif
