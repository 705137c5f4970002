/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The compressed list of symbols inside a Linux kernel, from which it makes /proc/kallsyms. */
#ifndef XP_SYMBOLS_KALLSYMS_H
#define XP_SYMBOLS_KALLSYMS_H

#include "symbols/map.h"

/* Takes each symbol in the order of addresses. It returns false to stop. */
typedef bool xp_symbol_visitor(void *context, const struct xp_listed_symbol *symbol);

/* False if these bytes do not hold a whole list, or visit has stopped. They must start at a multiple of 8. */
bool xp_decode_kallsyms(const uint8_t *bytes, size_t size, xp_symbol_visitor *visit, void *context);

#endif
