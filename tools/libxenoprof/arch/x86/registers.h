/* SPDX-License-Identifier: GPL-2.0-or-later */
/* x86's general registers, and lists of them that Linux has saved. */
#ifndef XP_ARCH_X86_REGISTERS_H
#define XP_ARCH_X86_REGISTERS_H

#include "arch/stack.h"

/* As DWARF numbers them for 64-bit code. */
enum xp_x86_register {
	XP_X86_AX,
	XP_X86_DX,
	XP_X86_CX,
	XP_X86_BX,
	XP_X86_SI,
	XP_X86_DI,
	XP_X86_BP,
	XP_X86_SP,
	XP_X86_R8,
	XP_X86_R9,
	XP_X86_R10,
	XP_X86_R11,
	XP_X86_R12,
	XP_X86_R13,
	XP_X86_R14,
	XP_X86_R15,
	XP_X86_IP,
};

/* Whether a code segment is a program's of that size: Linux's own, or the one that Xen gives a PV guest. */
bool xp_x86_is_32bit_code(uint16_t cs);
bool xp_x86_is_64bit_code(uint16_t cs);

static inline void xp_x86_set_register(struct xp_registers *registers, enum xp_x86_register which, uint64_t value)
{
	if (registers->is_32bit)
		value = (uint32_t)value;
	if (which == XP_X86_IP)
		registers->pc = value;
	else if (which == XP_X86_SP)
		registers->sp = value;
	else if (which == XP_X86_BP)
		registers->fp = value;
	else
		xp_set_other_register(registers, which, value);
}

/* From words of that size, in that order. False if one cannot be read. */
bool xp_x86_read_registers(const struct xp_windows *windows, uint64_t address, unsigned int word_size,
			   const uint8_t *order, size_t count, struct xp_registers *registers);

#endif
