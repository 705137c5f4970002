/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each step of a stack walk works on: a frame's registers, and the bytes of the stack. */
#ifndef XP_ARCH_STACK_H
#define XP_ARCH_STACK_H

#include "base/base.h"

/* The registers of one frame. */
struct xp_registers {
	uint64_t pc, sp, fp;
	bool interrupted; /* pc is where the code stood, and not a return address */
	bool is_32bit;	  /* it is a 32-bit program's */
};

/* Copies of the stack, as a sample has them: each a struct xenoprof_window and its bytes. Or else a way to read it. */
struct xp_windows {
	const uint8_t *first, *end;
	bool (*read)(void *context, uint64_t address, uint64_t *word);
	void *context;
};

/* The outcome of a step from a frame to its caller. */
enum xp_step {
	XP_STEP_CALLER,	   /* the registers are now the caller's */
	XP_STEP_OUTERMOST, /* there is no caller */
	XP_STEP_STUCK,	   /* the caller cannot be found */
	XP_STEP_NO_RULE,   /* this method knows nothing of the code, so another may be tried */
};

/* Read 8 bytes of the stack. False, with *word untouched, if no window has all of them. */
bool xp_read_word(const struct xp_windows *windows, uint64_t address, uint64_t *word);

#endif
