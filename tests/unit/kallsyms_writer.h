/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Writes a kernel's compressed list of symbols, in the layouts that Linux's scripts/kallsyms.c has had. */
#ifndef KALLSYMS_WRITER_H
#define KALLSYMS_WRITER_H

#include "symbols/kallsyms.h"

/* What differs between kernels. */
struct kallsyms_layout {
	bool has_offsets_last;	 /* since 6.4 */
	bool has_long_markers;	 /* up to 4.19 */
	uint64_t own_address;	 /* since 7.0, where offsets count from themselves: that of the buffer */
	bool absolute_percpu;	 /* CONFIG_KALLSYMS_ABSOLUTE_PERCPU */
	unsigned int order_size; /* of each item of kallsyms_seqs_of_names, or 0 if there is none */
};

/* Where some of the parts were written. The order, if it comes last, lies behind the end. */
struct kallsyms_places {
	size_t offsets, base, count, names, markers, token_index, end;
};

/* Printable letters stand for themselves. Each token from 0x80 on is an underscore and the letter 0x80 below it. */
enum { UNDERSCORE_TOKENS = 0x80 };

static inline void put_number(struct xp_buffer *out, uint64_t value, size_t size)
{
	const uint64_t bytes = htole64(value);

	xp_put(out, &bytes, size);
}

static inline size_t begin_part(struct xp_buffer *out, const struct kallsyms_layout *layout)
{
	while (out->size % (layout->own_address ? 4 : 8))
		put_number(out, 0, 1);
	return out->size;
}

static inline void put_offsets(struct xp_buffer *out, const struct kallsyms_layout *layout, uint64_t base,
			       const struct xp_listed_symbol *symbols, size_t count, struct kallsyms_places *places)
{
	places->offsets = begin_part(out, layout);
	for (size_t i = 0; i < count; i++) {
		if (layout->own_address)
			put_number(out, symbols[i].address - (layout->own_address + out->size), 4);
		else if (!layout->absolute_percpu)
			put_number(out, symbols[i].address - base, 4);
		else if (symbols[i].type == 'A')
			put_number(out, symbols[i].address, 4);
		else
			put_number(out, base - symbols[i].address - 1, 4);
	}
	if (layout->own_address)
		return;
	places->base = begin_part(out, layout);
	put_number(out, base, 8);
}

static inline void put_name(struct xp_buffer *out, const struct xp_listed_symbol *symbol)
{
	struct xp_buffer tokens = {0};

	xp_put(&tokens, &symbol->type, 1);
	for (const char *letter = symbol->name; *letter; letter++) {
		if (letter[0] == '_' && letter[1])
			put_number(&tokens, UNDERSCORE_TOKENS + (uint8_t)*++letter, 1);
		else
			xp_put(&tokens, letter, 1);
	}
	xp_put_varint(out, tokens.size);
	xp_put(out, tokens.data, tokens.size);
	xp_buffer_free(&tokens);
}

static inline void put_order(struct xp_buffer *out, const struct kallsyms_layout *layout, size_t count)
{
	begin_part(out, layout);
	for (size_t i = 0; i < count; i++)
		put_number(out, count - 1 - i, layout->order_size);
}

static inline void put_tokens(struct xp_buffer *out, const struct kallsyms_layout *layout,
			      struct kallsyms_places *places)
{
	const size_t tokens = begin_part(out, layout);
	size_t starts[256];

	for (int token = 0; token < 256; token++) {
		const char letter = (char)MAX(token % UNDERSCORE_TOKENS, ' ');

		starts[token] = out->size - tokens;
		xp_put_format(out, "%s%c", token >= UNDERSCORE_TOKENS ? "_" : "", letter);
		put_number(out, 0, 1);
	}
	places->token_index = begin_part(out, layout);
	for (int token = 0; token < 256; token++)
		put_number(out, starts[token], 2);
}

/* The symbols are in the order of their addresses. Those of type 'A' are per-CPU variables, and lie below the base. */
static inline struct kallsyms_places put_kallsyms(struct xp_buffer *out, const struct kallsyms_layout *layout,
						  uint64_t base, const struct xp_listed_symbol *symbols, size_t count)
{
	struct kallsyms_places places = {0};
	struct xp_buffer markers = {0};

	if (!layout->has_offsets_last)
		put_offsets(out, layout, base, symbols, count, &places);
	places.count = begin_part(out, layout);
	put_number(out, count, 4);
	places.names = begin_part(out, layout);
	for (size_t i = 0; i < count; i++) {
		if (i % 256 == 0)
			put_number(&markers, out->size - places.names, layout->has_long_markers ? 8 : 4);
		put_name(out, &symbols[i]);
	}
	places.markers = begin_part(out, layout);
	xp_put(out, markers.data, markers.size);
	xp_buffer_free(&markers);
	if (!layout->has_offsets_last)
		put_order(out, layout, count);
	put_tokens(out, layout, &places);
	if (layout->has_offsets_last)
		put_offsets(out, layout, base, symbols, count, &places);
	places.end = out->size;
	if (layout->has_offsets_last)
		put_order(out, layout, count);
	return places;
}

#endif
