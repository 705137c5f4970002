/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinding by frame pointers, for code that has no tables. Code that keeps none gives wrong callers. */
#ifndef XP_UNWIND_FRAME_POINTER_H
#define XP_UNWIND_FRAME_POINTER_H

#include "arch/arch.h"

enum xp_step xp_frame_pointer_step(const struct xp_arch *arch, const struct xp_windows *windows,
				   struct xp_registers *registers);
/* The same step with no check of the frame pointer, for a frame that is known to have a link. */
bool xp_follow_link(const struct xp_abi *abi, const struct xp_windows *windows, struct xp_registers *registers);
/*
 * The address in the link register, unless there is none or the link has the same. It is a leaf's caller. Or else the
 * function has made a call since it made its link, and it leads back into the function itself.
 */
uint64_t xp_unsaved_link_register(const struct xp_abi *abi, const struct xp_windows *windows,
				  const struct xp_registers *registers);
/*
 * xp_follow_link() where the link cannot be read, by the windows' chain. *next_link is 0 at first, and again after any
 * other step. The frame pointer is lost, and from the second such step the stack pointer too.
 */
bool xp_follow_chain(const struct xp_abi *abi, const struct xp_windows *windows, size_t *next_link,
		     struct xp_registers *registers);

#endif
