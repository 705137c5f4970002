/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The functions of Xen's live patches that samples have fallen in. */
#ifndef XP_HOST_PATCH_SYMBOLS_H
#define XP_HOST_PATCH_SYMBOLS_H

#include "host/range_index.h"
#include "recording/facts.h"

/* One function. */
struct xp_patch_symbol {
	uint64_t start, end;
	char *name, *image;
};

/* They are in no order. One that is all zero is empty. */
struct xp_patch_symbols {
	XP_VECTOR(struct xp_patch_symbol) all;
	struct xp_range_index index;
};

/* These two take an XP_FACT_PATCH_SYMBOL. The first is false only if memory has run out. */
bool xp_patch_symbols_apply(struct xp_patch_symbols *symbols, const struct xp_fact *fact);
bool xp_patch_symbols_have(const struct xp_patch_symbols *symbols, const struct xp_fact *fact);
/* The fact points at the symbol's strings. */
struct xp_fact xp_patch_symbol_fact(const struct xp_patch_symbol *symbol);
/* NULL if none holds the address; or if two do, since one patch took another's place at a time that is not known. */
const struct xp_patch_symbol *xp_patch_symbols_find(const struct xp_patch_symbols *symbols, uint64_t address);
void xp_patch_symbols_free(struct xp_patch_symbols *symbols);

#endif
