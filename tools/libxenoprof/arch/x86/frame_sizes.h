/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Derives the sizes of frames from 64-bit code. */
#ifndef XP_ARCH_X86_FRAME_SIZES_H
#define XP_ARCH_X86_FRAME_SIZES_H

#include "arch/frame_sizes.h"

void xp_x86_derive_frame_sizes(const struct xp_program_part *code, const struct xp_program_part *data, size_t nr_data,
			       struct xp_frame_sizes *sizes);

#endif
