/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frames that x86 Linux builds on a program's stack: those of signals, and that of a 32-bit system call. */
#ifndef XP_ARCH_X86_USER_FRAMES_H
#define XP_ARCH_X86_USER_FRAMES_H

#include "arch/arch.h"

/* The user_frame_step() of its architecture. */
enum xp_step xp_x86_user_frame_step(const struct xp_windows *windows, struct xp_registers *registers);

#endif
