/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The compressed list of symbols inside a Linux kernel, from which it makes /proc/kallsyms. */
#ifndef XP_SYMBOLS_KALLSYMS_H
#define XP_SYMBOLS_KALLSYMS_H

#include "symbols/map.h"

/* Takes each symbol in the order of addresses. It returns false to stop. */
typedef bool xp_symbol_visitor(void *context, const struct xp_listed_symbol *symbol);

enum xp_kallsyms_result {
	XP_KALLSYMS_DECODED,
	XP_KALLSYMS_ABSENT,  /* or the visitor has stopped */
	XP_KALLSYMS_UNKNOWN, /* its tokens are there, but the rest is cut off, or in no layout that we know */
};

/* The bytes lie at that address in the kernel, which is a multiple of 8. Only a whole list is visited. */
enum xp_kallsyms_result xp_decode_kallsyms(const uint8_t *bytes, size_t size, uint64_t address,
					   xp_symbol_visitor *visit, void *context);

#endif
