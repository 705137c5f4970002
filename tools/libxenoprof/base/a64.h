/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The three A64 instructions by which code reaches a variable: ADRP for its page, and then ADD or LDR. */
#ifndef XP_BASE_A64_H
#define XP_BASE_A64_H

#include "base/base.h"

enum { XP_A64_SIZE = 4 };

static inline uint32_t xp_a64_at(const uint8_t *code, size_t index)
{
	return (uint32_t)xp_load(code + index * XP_A64_SIZE, XP_A64_SIZE);
}

/* The low bits of a field, as a number that wraps if it is negative. */
static inline uint64_t xp_a64_signed(uint32_t field, unsigned int bits)
{
	const uint64_t sign = UINT64_C(1) << (bits - 1);

	return ((field & (2 * sign - 1)) ^ sign) - sign;
}

static inline unsigned int xp_a64_destination(uint32_t instruction)
{
	return instruction & 0x1f;
}

static inline unsigned int xp_a64_source(uint32_t instruction)
{
	return instruction >> 5 & 0x1f;
}

static inline bool xp_a64_is_adrp(uint32_t instruction, uint64_t address, uint64_t *page)
{
	const uint32_t pages = (instruction >> 5 & 0x7ffff) << 2 | (instruction >> 29 & 3);

	if ((instruction & 0x9f000000) != 0x90000000)
		return false;
	*page = (address & ~UINT64_C(0xfff)) + (xp_a64_signed(pages, 21) << 12);
	return true;
}

/* These two are of 64 bits, with a constant. */
static inline bool xp_a64_is_add(uint32_t instruction, uint64_t *offset)
{
	*offset = instruction >> 10 & 0xfff;
	return (instruction & 0xffc00000) == 0x91000000;
}

static inline bool xp_a64_is_load(uint32_t instruction, uint64_t *offset)
{
	*offset = (instruction >> 10 & 0xfff) * sizeof(uint64_t);
	return (instruction & 0xffc00000) == 0xf9400000;
}

#endif
