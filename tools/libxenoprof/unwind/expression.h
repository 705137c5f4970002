/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The DWARF expressions in unwind rules. They come from any file, so their time and their stack are bounded. */
#ifndef XP_UNWIND_EXPRESSION_H
#define XP_UNWIND_EXPRESSION_H

#include <elfutils/libdw.h>

#include "arch/arch.h"

/* The frame that a rule is about. */
struct xp_frame_state {
	const struct xp_abi *abi;
	const struct xp_windows *windows;
	const struct xp_registers *registers;
	uint64_t cfa; /* the canonical frame address: the caller's stack pointer. 0 until it has been found */
};

/* Whether a value was found, or why not. */
enum xp_evaluation {
	XP_FOUND,
	XP_NEEDS_MEMORY,   /* which the windows do not have */
	XP_NEEDS_REGISTER, /* which is not known */
	XP_SENSELESS,
};

/* Addresses wrap at the size of a word. */
static inline uint64_t xp_to_word(const struct xp_abi *abi, uint64_t value)
{
	return abi->word_size == sizeof(uint32_t) ? (uint32_t)value : value;
}

/* By DWARF's number. */
enum xp_evaluation xp_frame_register(const struct xp_frame_state *frame, uint64_t number, uint64_t *value);
/* The result is what it leaves at the top of its stack. */
enum xp_evaluation xp_evaluate(const struct xp_frame_state *frame, const Dwarf_Op *ops, size_t count, uint64_t *result);

#endif
