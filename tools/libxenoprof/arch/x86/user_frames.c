// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tells these frames by their content, since the code that they belong to often has no rule to be had: musl and Go give
 * none for the return from a signal, and a 64-bit recorder has no copy of the 32-bit vDSO.
 */
#include "arch/x86/registers.h"
#include "arch/x86/user_frames.h"

/* Offsets from the stack pointer that a handler returns with. See Linux's asm/sigframe.h and asm/sigcontext.h. */
enum { UC_LINK_64 = 8, CONTEXT_64 = 40, CONTEXT_32 = 4, RT_CONTEXT_32 = 160 };
/* Offsets in a struct sigcontext. */
enum { CS_64 = 144, FPSTATE_64 = 184, REGISTERS_32 = 16, IP_32 = 56, CS_32 = 60, SP_AT_SIGNAL_32 = 68 };
/* The FPU's state lies just above the frame. */
enum { FPSTATE_ALIGNMENT = 64, FPSTATE_WITHIN = 1024 };
enum { WORD_32 = 4, WORD_64 = 8 };

static const uint8_t context_64[] = {
	XP_X86_R8, XP_X86_R9, XP_X86_R10, XP_X86_R11, XP_X86_R12, XP_X86_R13, XP_X86_R14, XP_X86_R15, XP_X86_DI,
	XP_X86_SI, XP_X86_BP, XP_X86_BX,  XP_X86_DX,  XP_X86_AX,  XP_X86_CX,  XP_X86_SP,  XP_X86_IP,
};
static const uint8_t context_32[] = {
	XP_X86_DI, XP_X86_SI, XP_X86_BP, XP_X86_SP, XP_X86_BX, XP_X86_DX, XP_X86_CX, XP_X86_AX,
};
/* What __kernel_vsyscall() has on the stack while it is in the kernel. */
static const uint8_t system_call_32[] = {XP_X86_BP, XP_X86_DX, XP_X86_CX, XP_X86_IP};

static bool read_signal_frame_64(const struct xp_windows *windows, uint64_t sp, struct xp_registers *caller)
{
	const uint64_t context = sp + CONTEXT_64;
	uint64_t link, cs, fpstate;

	if (!xp_read_word(windows, context + CS_64, &cs) || !xp_x86_is_64bit_code((uint16_t)cs))
		return false;
	if (!xp_read_word(windows, sp + UC_LINK_64, &link) || link)
		return false;
	if (!xp_read_word(windows, context + FPSTATE_64, &fpstate))
		return false;
	if (fpstate - sp > FPSTATE_WITHIN || fpstate % FPSTATE_ALIGNMENT)
		return false;
	*caller = (struct xp_registers){.interrupted = true};
	return xp_x86_read_registers(windows, context, WORD_64, context_64, XP_COUNT(context_64), caller);
}

static bool read_signal_context_32(const struct xp_windows *windows, uint64_t context, struct xp_registers *caller)
{
	uint64_t cs, sp_again;

	if (!xp_read_number(windows, context + CS_32, WORD_32, &cs) || !xp_x86_is_32bit_code((uint16_t)cs))
		return false;
	*caller = (struct xp_registers){.interrupted = true, .is_32bit = true};
	if (!xp_x86_read_registers(windows, context + REGISTERS_32, WORD_32, context_32, XP_COUNT(context_32), caller))
		return false;
	if (!xp_read_number(windows, context + SP_AT_SIGNAL_32, WORD_32, &sp_again) || sp_again != caller->sp)
		return false;
	return xp_read_number(windows, context + IP_32, WORD_32, &caller->pc);
}

static bool read_signal_frame(const struct xp_windows *windows, const struct xp_registers *registers,
			      struct xp_registers *caller)
{
	if (!registers->is_32bit)
		return read_signal_frame_64(windows, registers->sp, caller);
	if (read_signal_context_32(windows, registers->sp + CONTEXT_32, caller))
		return true;
	return read_signal_context_32(windows, registers->sp + RT_CONTEXT_32, caller);
}

/*
 * The three registers that it has pushed still have those values, but that SYSRET leaves the PC in ecx, and that
 * ebp carries ecx to SYSCALL and the stack pointer to SYSENTER.
 */
static bool read_system_call_32(const struct xp_windows *windows, const struct xp_registers *registers,
				struct xp_registers *caller)
{
	const unsigned int needed = 1U << XP_X86_CX | 1U << XP_X86_DX;

	if (!registers->is_32bit || (registers->known & needed) != needed)
		return false;
	*caller = *registers;
	caller->interrupted = false;
	caller->sp += XP_COUNT(system_call_32) * WORD_32;
	if (!xp_x86_read_registers(windows, registers->sp, WORD_32, system_call_32, XP_COUNT(system_call_32), caller))
		return false;
	if (registers->others[XP_X86_DX] != caller->others[XP_X86_DX])
		return false;

	const uint64_t cx = registers->others[XP_X86_CX];

	if (cx != caller->others[XP_X86_CX] && cx != registers->pc)
		return false;
	return registers->fp == caller->fp || registers->fp == caller->others[XP_X86_CX] ||
	       registers->fp == registers->sp;
}

enum xp_step xp_x86_user_frame_step(const struct xp_windows *windows, struct xp_registers *registers)
{
	struct xp_registers caller;

	if (registers->is_sp_lost)
		return XP_STEP_NO_RULE;

	const bool is_found = registers->interrupted ? read_system_call_32(windows, registers, &caller)
						     : read_signal_frame(windows, registers, &caller);

	if (!is_found)
		return XP_STEP_NO_RULE;
	*registers = caller;
	return XP_STEP_CALLER;
}
