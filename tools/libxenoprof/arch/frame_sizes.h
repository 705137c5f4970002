/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sizes of frames, as derived from the instructions of code that has no unwind tables. */
#ifndef XP_ARCH_FRAME_SIZES_H
#define XP_ARCH_FRAME_SIZES_H

#include "base/base.h"

/* A part of a program, at its link address. */
struct xp_program_part {
	const uint8_t *bytes;
	uint64_t address, size;
};

/* What holds from an instruction on, until the next row. */
struct xp_frame_size {
	uint32_t start;	     /* from that of the code */
	uint32_t cfa_offset; /* from sp to the caller's sp; 0 if that is not known */
	int32_t fp_offset;   /* from there to the saved frame pointer; 0 if it is unchanged */
};

/* Rows in the order of their starts. Free the items. */
struct xp_frame_sizes {
	struct xp_frame_size *items;
	size_t count, capacity;
};

/* NULL if it is not known. */
static inline const struct xp_frame_size *xp_frame_size_at(const struct xp_frame_sizes *sizes, uint64_t place)
{
	size_t low = 0;
	size_t high = sizes->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (sizes->items[middle].start <= place)
			low = middle + 1;
		else
			high = middle;
	}
	return low && sizes->items[low - 1].cfa_offset ? &sizes->items[low - 1] : NULL;
}

#endif
