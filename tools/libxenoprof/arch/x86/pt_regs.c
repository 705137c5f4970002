// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads a struct pt_regs, and finds one at the end of a chain of frame pointers. */
#include "arch/x86/pt_regs.h"
#include "arch/x86/registers.h"

/* Offsets in struct pt_regs, and in its interrupt frame. */
enum { WORD = 8, REGS_FP = 4 * WORD, REGS_INTERRUPT_FRAME = 16 * WORD };
enum { INTERRUPT_PC = 0, INTERRUPT_CS = WORD, INTERRUPT_SP = 3 * WORD };
enum { USER_RING = 3, FP_MARKS_REGS = 1 };

/* The start of struct pt_regs. */
static const uint8_t general_registers[] = {
	XP_X86_R15, XP_X86_R14, XP_X86_R13, XP_X86_R12, XP_X86_BP, XP_X86_BX, XP_X86_R11, XP_X86_R10,
	XP_X86_R9,  XP_X86_R8,	XP_X86_AX,  XP_X86_CX,	XP_X86_DX, XP_X86_SI, XP_X86_DI,
};

bool xp_x86_read_interrupt_frame(const struct xp_windows *windows, uint64_t frame, struct xp_registers *caller)
{
	uint64_t cs;

	caller->interrupted = true;
	if (!xp_read_word(windows, frame + INTERRUPT_PC, &caller->pc))
		return false;
	if (!xp_read_word(windows, frame + INTERRUPT_CS, &cs))
		return false;
	if (!xp_read_word(windows, frame + INTERRUPT_SP, &caller->sp))
		return false;
	caller->is_32bit = xp_x86_is_32bit_code((uint16_t)cs) && caller->pc <= UINT32_MAX;
	return true;
}

bool xp_x86_read_pt_regs(const struct xp_windows *windows, uint64_t regs, struct xp_registers *caller)
{
	if (!xp_x86_read_interrupt_frame(windows, regs + REGS_INTERRUPT_FRAME, caller))
		return false;
	/* Only a program's rules have a use for the others. */
	if (caller->pc < xp_arch_x86_64.user_end)
		return xp_x86_read_registers(windows, regs, WORD, general_registers, XP_COUNT(general_registers),
					     caller);
	return xp_read_word(windows, regs + REGS_FP, &caller->fp);
}

/*
 * The entry of an interrupt leaves the address of the saved registers in the frame pointer, plus one. That of a system
 * call leaves 0, and makes its call with the registers at the top of the stack. A kernel thread has zeros there.
 */
enum xp_step xp_x86_entry_frame_step(const struct xp_windows *windows, struct xp_registers *registers)
{
	const bool is_marked = registers->fp & FP_MARKS_REGS;
	const uint64_t regs = is_marked ? registers->fp - FP_MARKS_REGS : registers->sp;
	struct xp_registers caller = {0};
	uint64_t cs;

	if (registers->interrupted || (registers->fp && !is_marked))
		return XP_STEP_NO_RULE;
	if (!xp_x86_read_pt_regs(windows, regs, &caller))
		return XP_STEP_STUCK;
	if (!xp_read_word(windows, regs + REGS_INTERRUPT_FRAME + INTERRUPT_CS, &cs))
		return XP_STEP_STUCK;
	if (!caller.pc)
		return XP_STEP_OUTERMOST;

	const bool is_program = (cs & USER_RING) == USER_RING && caller.pc < xp_arch_x86_64.user_end;
	const bool is_kernel = is_marked && caller.pc >= xp_arch_x86_64.linux_code_start;

	if (!is_program && !is_kernel)
		return XP_STEP_STUCK;
	*registers = caller;
	return XP_STEP_CALLER;
}
