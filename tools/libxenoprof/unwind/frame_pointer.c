// SPDX-License-Identifier: GPL-2.0-or-later
/* Follows the chain of saved frame pointers. */
#include "unwind/frame_pointer.h"

enum xp_step xp_frame_pointer_step(const struct xp_arch *arch, const struct xp_windows *windows,
				   struct xp_registers *registers)
{
	const uint64_t fp = registers->fp;
	struct xp_registers caller = {.sp = fp + arch->frame.caller_sp};

	/* The chain ends in a saved 0. In code that was interrupted, the register may hold anything. */
	if (!fp && !registers->interrupted)
		return XP_STEP_OUTERMOST;
	if (fp < registers->sp || fp % sizeof(fp))
		return XP_STEP_STUCK;
	if (!xp_read_word(windows, fp + arch->frame.saved_fp, &caller.fp))
		return XP_STEP_STUCK;
	if (!xp_read_word(windows, fp + arch->frame.return_address, &caller.pc))
		return XP_STEP_STUCK;
	*registers = caller;
	return XP_STEP_CALLER;
}
