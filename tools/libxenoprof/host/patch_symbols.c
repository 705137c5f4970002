// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps and finds the functions of live patches. */
#include "host/patch_symbols.h"

bool xp_patch_symbols_have(const struct xp_patch_symbols *symbols, const struct xp_fact *fact)
{
	xp_each (symbol, &symbols->all)
		if (symbol->start == fact->patch_symbol.start && symbol->end == fact->patch_symbol.end &&
		    !strcmp(symbol->name, xp_fact_text(fact, XP_FACT_SYMBOL_NAME)) &&
		    !strcmp(symbol->image, xp_fact_text(fact, XP_FACT_SYMBOL_IMAGE)))
			return true;
	return false;
}

bool xp_patch_symbols_apply(struct xp_patch_symbols *symbols, const struct xp_fact *fact)
{
	if (xp_patch_symbols_have(symbols, fact))
		return true;

	const struct xp_patch_symbol symbol = {
		.start = fact->patch_symbol.start,
		.end = fact->patch_symbol.end,
		.name = xp_strdup(xp_fact_text(fact, XP_FACT_SYMBOL_NAME)),
		.image = xp_strdup(xp_fact_text(fact, XP_FACT_SYMBOL_IMAGE)),
	};
	struct xp_patch_symbol *slot = symbol.name && symbol.image ? xp_push(&symbols->all) : NULL;

	if (!slot) {
		free(symbol.name);
		free(symbol.image);
		return false;
	}
	*slot = symbol;
	return true;
}

struct xp_fact xp_patch_symbol_fact(const struct xp_patch_symbol *symbol)
{
	return (struct xp_fact){
		.kind = XP_FACT_PATCH_SYMBOL,
		.patch_symbol = {.start = symbol->start, .end = symbol->end},
		.texts = {[XP_FACT_SYMBOL_NAME] = symbol->name, [XP_FACT_SYMBOL_IMAGE] = symbol->image},
	};
}

const struct xp_patch_symbol *xp_patch_symbols_find(const struct xp_patch_symbols *symbols, uint64_t address)
{
	const struct xp_patch_symbol *found = NULL;

	xp_each (symbol, &symbols->all) {
		if (address < symbol->start || address >= symbol->end)
			continue;
		if (found)
			return NULL;
		found = symbol;
	}
	return found;
}

void xp_patch_symbols_free(struct xp_patch_symbols *symbols)
{
	xp_each (symbol, &symbols->all) {
		free(symbol->name);
		free(symbol->image);
	}
	free(symbols->all.items);
}
