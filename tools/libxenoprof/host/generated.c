// SPDX-License-Identifier: GPL-2.0-or-later
/* Collects the facts about generated code. */
#include "host/generated.h"

static uint32_t add_name(struct xp_generated_symbols *symbols, const struct xp_fact *fact, enum xp_fact_text which)
{
	const char *text = xp_fact_text(fact, which);

	return xp_intern(&symbols->names, text, strlen(text));
}

bool xp_generated_symbols_apply(struct xp_generated_symbols *symbols, const struct xp_fact *fact)
{
	struct xp_generated_symbol symbol = {
		.name = add_name(symbols, fact, XP_FACT_SYMBOL_NAME),
		.image = add_name(symbols, fact, XP_FACT_SYMBOL_IMAGE),
		.is_kernels = fact->kind == XP_FACT_KERNEL_CODE,
	};

	if (symbol.name == XP_NONE || symbol.image == XP_NONE)
		return false;
	if (symbol.is_kernels) {
		symbol.start = fact->kernel_code.start;
		symbol.end = fact->kernel_code.end;
		symbol.kernel.from = fact->kernel_code.from;
		symbol.kernel.until = fact->kernel_code.until ? fact->kernel_code.until : XP_FOREVER;
	} else {
		symbol.start = fact->jit_symbol.start;
		symbol.end = fact->jit_symbol.end;
		symbol.jit.time = fact->jit_symbol.time;
		symbol.jit.pid = fact->jit_symbol.pid;
		symbol.jit.order = fact->jit_symbol.order;
		symbol.jit.written_after = fact->jit_symbol.written_after;
		symbol.jit.written_by = fact->jit_symbol.written_by;
	}

	struct xp_generated_symbol *slot = xp_push(&symbols->all);

	if (slot)
		*slot = symbol;
	return slot;
}

void xp_generated_symbols_free(struct xp_generated_symbols *symbols)
{
	free(symbols->all.items);
	xp_interner_free(&symbols->names);
}
