/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The calls that the compiler has inlined in one compilation unit. Only source_lines.c uses this: it guards libdw. */
#ifndef XP_SYMBOLS_INLINED_CALLS_H
#define XP_SYMBOLS_INLINED_CALLS_H

#include <elfutils/libdw.h>

#include "symbols/source_lines.h"

/* One that is all zero is empty. */
struct xp_inline_index {
	XP_VECTOR(struct xp_inline_entry) calls;
	XP_VECTOR(struct xp_inline_range) ranges; /* by their starts, and then from the outermost in */
};

void xp_index_inlined_calls(struct xp_inline_index *index, Dwarf_Die *unit);
/* As xp_inlined_calls(). */
unsigned int xp_find_inlined_calls(const struct xp_inline_index *index, Dwarf_Die *unit, uint64_t linked,
				   struct xp_inlined_call *calls, unsigned int most);
void xp_inline_index_free(struct xp_inline_index *index);

#endif
