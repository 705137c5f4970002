/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One instruction of 64-bit code: how long it is, where it leads, and what it does to the stack pointer. */
#ifndef XP_ARCH_X86_INSTRUCTION_H
#define XP_ARCH_X86_INSTRUCTION_H

#include "base/base.h"

enum xp_x86_flow {
	XP_X86_PLAIN,
	XP_X86_PADDING,
	XP_X86_BRANCH,
	XP_X86_JUMP,
	XP_X86_JUMP_INDIRECT,
	XP_X86_CALL, /* its target is 0 if it is indirect */
	XP_X86_RETURN,
	XP_X86_STOP, /* it traps, or is no instruction */
};

struct xp_x86_instruction {
	enum xp_x86_flow flow;
	unsigned int length; /* at least 1 */
	uint64_t target;     /* of a transfer; or else an address that it may be taking, or 0 */
	int32_t growth;	     /* of the stack, in bytes */
	bool loses_sp;	     /* it sets sp in any other way */
	bool pushes_fp;
};

/* size is at least 1. */
struct xp_x86_instruction xp_x86_decode(const uint8_t *code, size_t size, uint64_t address);

#endif
