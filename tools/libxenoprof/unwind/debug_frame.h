/* SPDX-License-Identifier: GPL-2.0-or-later */
/* .debug_frame: the unwind tables of code that was built without .eh_frame. */
#ifndef XP_UNWIND_DEBUG_FRAME_H
#define XP_UNWIND_DEBUG_FRAME_H

#include "unwind/frame_table.h"

/* A copy of that section, which needs the file no longer. One that is all zero is empty. */
struct xp_debug_frame {
	struct xp_buffer image;
	Elf *elf;
	struct xp_frame_table frames;
};

/* False, and still empty, if the file has none. For an image in memory it makes no system call but for memory. */
bool xp_debug_frame_read(Elf *elf, struct xp_debug_frame *tables);
void xp_debug_frame_free(struct xp_debug_frame *tables);

#endif
