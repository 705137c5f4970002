// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps and finds the functions of live patches. */
#include "host/patch_symbols.h"

static void get_range(const void *symbols, uint32_t number, uint64_t *start, uint64_t *end)
{
	const struct xp_patch_symbol *symbol = &((const struct xp_patch_symbol *)symbols)[number];

	*start = symbol->start;
	*end = symbol->end;
}

static struct xp_ranges ranges_of(const struct xp_patch_symbols *symbols, size_t first, size_t end)
{
	return (struct xp_ranges){.get = get_range, .context = symbols->all.items, .first = first, .end = end};
}

/* The last of the first so many that holds the address, or XP_NONE. */
static uint32_t find_among(const struct xp_patch_symbols *symbols, size_t count, uint64_t address)
{
	return xp_last_range(&symbols->index, ranges_of(symbols, 0, count), address, &XP_ALWAYS);
}

bool xp_patch_symbols_have(const struct xp_patch_symbols *symbols, const struct xp_fact *fact)
{
	const uint64_t start = fact->patch_symbol.start;

	for (uint32_t i = find_among(symbols, symbols->all.count, start); i != XP_NONE;
	     i = find_among(symbols, i, start)) {
		const struct xp_patch_symbol *symbol = &symbols->all.items[i];

		if (symbol->start == start && symbol->end == fact->patch_symbol.end &&
		    !strcmp(symbol->name, xp_fact_text(fact, XP_FACT_SYMBOL_NAME)) &&
		    !strcmp(symbol->image, xp_fact_text(fact, XP_FACT_SYMBOL_IMAGE)))
			return true;
	}
	return false;
}

bool xp_patch_symbols_apply(struct xp_patch_symbols *symbols, const struct xp_fact *fact)
{
	if (fact->patch_symbol.start >= fact->patch_symbol.end || xp_patch_symbols_have(symbols, fact))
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
	return xp_range_index_update(&symbols->index, ranges_of(symbols, symbols->all.count - 1, symbols->all.count));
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
	const uint32_t found = find_among(symbols, symbols->all.count, address);

	if (found == XP_NONE || find_among(symbols, found, address) != XP_NONE)
		return NULL;
	return &symbols->all.items[found];
}

void xp_patch_symbols_free(struct xp_patch_symbols *symbols)
{
	xp_each (symbol, &symbols->all) {
		free(symbol->name);
		free(symbol->image);
	}
	free(symbols->all.items);
	xp_range_index_free(&symbols->index);
}
