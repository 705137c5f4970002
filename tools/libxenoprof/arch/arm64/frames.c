// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads the registers that Linux has saved. See its asm/ptrace.h, asm/sigcontext.h and kernel/entry.S. */
#include "arch/arm64/frames.h"

enum { WORD = 8 };
/* A struct pt_regs and a struct sigcontext both have these in a row. */
enum { SAVED_FP, SAVED_LR, SAVED_SP, SAVED_PC, SAVED_STATE, NR_SAVED };
/* How far before the frame record of a struct pt_regs they lie. In Linux 6.13 that moved to an odd word. */
enum { BEFORE_EVEN_RECORD = 9 * WORD, BEFORE_ODD_RECORD = 8 * WORD };
enum { MODE_MASK = 0x1f, MODE_EL0 = 0x00, MODE_EL1 = 0x05, MODE_32BIT_USER = 0x10 };
/* From the stack pointer that a signal's handler returns with. */
enum { SIGNAL_LINK = 136, SIGNAL_SAVED = 544, SIGNAL_FIRST_RECORD = 592, FIRST_RECORD_MAGIC = 0x46508001 };

static bool read_saved(const struct xp_windows *windows, uint64_t address, struct xp_registers *saved,
		       unsigned int *mode)
{
	uint64_t words[NR_SAVED];

	for (size_t i = 0; i < NR_SAVED; i++)
		if (!xp_read_word(windows, address + i * WORD, &words[i]))
			return false;
	*mode = words[SAVED_STATE] & MODE_MASK;
	*saved = (struct xp_registers){
		.pc = words[SAVED_PC],
		.sp = words[SAVED_SP],
		.fp = words[SAVED_FP],
		.lr = words[SAVED_LR],
		.has_lr = true,
		.interrupted = true,
		.is_32bit = *mode == MODE_32BIT_USER,
	};
	return true;
}

/*
 * A task's last record is all zeros. So is that of an exception in the kernel from Linux 6.13 on; before, that repeats
 * the saved frame pointer and PC.
 */
enum xp_step xp_arm64_entry_frame_step(const struct xp_windows *windows, struct xp_registers *registers)
{
	const uint64_t record = registers->fp;
	const uint64_t before = record / WORD % 2 ? BEFORE_ODD_RECORD : BEFORE_EVEN_RECORD;
	struct xp_registers saved;
	uint64_t fp, return_address;
	unsigned int mode;

	if (record < xp_arch_arm64.kernel_start)
		return XP_STEP_STUCK;
	if (!xp_read_word(windows, record, &fp) || !xp_read_word(windows, record + WORD, &return_address))
		return XP_STEP_STUCK;
	if (!read_saved(windows, record - before, &saved, &mode))
		return return_address ? XP_STEP_NO_RULE : XP_STEP_STUCK;

	const bool is_kernel = mode == MODE_EL1 && saved.pc >= xp_arch_arm64.linux_code_start;
	const bool is_program = (mode == MODE_EL0 || saved.is_32bit) && saved.pc && saved.pc < xp_arch_arm64.user_end;

	if (return_address && !(is_kernel && return_address == saved.pc && fp == saved.fp))
		return XP_STEP_NO_RULE;
	if (!is_kernel && !is_program)
		return XP_STEP_OUTERMOST;
	*registers = saved;
	return XP_STEP_CALLER;
}

/* The vDSO has no rule for its return from a signal. */
enum xp_step xp_arm64_user_frame_step(const struct xp_windows *windows, struct xp_registers *registers)
{
	struct xp_registers saved;
	uint64_t link, first_record;
	unsigned int mode;

	if (registers->interrupted || registers->is_sp_lost)
		return XP_STEP_NO_RULE;
	if (!xp_read_word(windows, registers->sp + SIGNAL_FIRST_RECORD, &first_record) ||
	    (uint32_t)first_record != FIRST_RECORD_MAGIC)
		return XP_STEP_NO_RULE;
	if (!xp_read_word(windows, registers->sp + SIGNAL_LINK, &link) || link)
		return XP_STEP_NO_RULE;
	if (!read_saved(windows, registers->sp + SIGNAL_SAVED, &saved, &mode) || mode != MODE_EL0)
		return XP_STEP_NO_RULE;
	*registers = saved;
	return XP_STEP_CALLER;
}
