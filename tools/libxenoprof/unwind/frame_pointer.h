/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinding by frame pointers, for code that has no tables. Code that keeps none gives wrong callers. */
#ifndef XP_UNWIND_FRAME_POINTER_H
#define XP_UNWIND_FRAME_POINTER_H

#include "arch/arch.h"

enum xp_step xp_frame_pointer_step(const struct xp_arch *arch, const struct xp_windows *windows,
				   struct xp_registers *registers);

#endif
