/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The registers that x86-64 Linux saves on its stack when it is entered: its struct pt_regs. */
#ifndef XP_ARCH_X86_PT_REGS_H
#define XP_ARCH_X86_PT_REGS_H

#include "arch/arch.h"

/* The interrupted code's registers, from the frame that the CPU pushed. That has no frame pointer. */
bool xp_x86_read_interrupt_frame(const struct xp_windows *windows, uint64_t frame, struct xp_registers *caller);
/* The same from a whole struct pt_regs. */
bool xp_x86_read_pt_regs(const struct xp_windows *windows, uint64_t regs, struct xp_registers *caller);
/* The entry_frame_step() of its architecture. */
enum xp_step xp_x86_entry_frame_step(const struct xp_windows *windows, struct xp_registers *registers);

#endif
