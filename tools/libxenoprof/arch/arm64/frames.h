/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frames that arm64 Linux builds: on its own stack for an exception, and on a program's for a signal. */
#ifndef XP_ARCH_ARM64_FRAMES_H
#define XP_ARCH_ARM64_FRAMES_H

#include "arch/arch.h"

/* The entry_frame_step() and the user_frame_step() of its architecture. */
enum xp_step xp_arm64_entry_frame_step(const struct xp_windows *windows, struct xp_registers *registers);
enum xp_step xp_arm64_user_frame_step(const struct xp_windows *windows, struct xp_registers *registers);

#endif
