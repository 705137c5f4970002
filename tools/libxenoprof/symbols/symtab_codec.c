// SPDX-License-Identifier: GPL-2.0-or-later
/* A symbol table as bytes: the numbers below, its path and identity, its ranges of code, and its symbols. */
#include "symbols/symtab.h"

/* The numbers that it begins with, in their order. */
enum field { KIND, ID, SINCE, TIME, ENTRY_PV, ENTRY_HVM, DOMAIN, FLAGS, FILE_SIZE, NR_RANGES, NR_SYMBOLS, NR_FIELDS };

void xp_symtab_encode(const struct xp_symtab *table, struct xp_buffer *out)
{
	const uint64_t fields[NR_FIELDS] = {
		[KIND] = table->kind,
		[ID] = table->id,
		[SINCE] = table->since,
		[TIME] = table->time,
		[ENTRY_PV] = table->entry_pv,
		[ENTRY_HVM] = table->entry_hvm,
		[DOMAIN] = table->domain,
		[FLAGS] = table->flags,
		[FILE_SIZE] = table->file_size,
		[NR_RANGES] = table->code.count,
		[NR_SYMBOLS] = table->symbols.count,
	};
	uint64_t previous_end = 0;

	for (size_t i = 0; i < NR_FIELDS; i++)
		xp_put_varint(out, fields[i]);
	xp_put_string(out, table->path);
	xp_put_string(out, table->identity);
	xp_each (range, &table->code) {
		xp_put_varint(out, range->offset);
		xp_put_varint(out, range->address);
		xp_put_varint(out, range->size);
	}
	xp_each (symbol, &table->symbols) {
		xp_put_varint(out, symbol->start - previous_end);
		xp_put_varint(out, symbol->end - symbol->start);
		xp_put_string(out, xp_symtab_string(table, symbol->name));
		xp_put_string(out, xp_symtab_string(table, symbol->module));
		previous_end = symbol->end;
	}
}

static bool decode_ranges(struct xp_symtab *table, struct xp_cursor *in, uint64_t count)
{
	for (uint64_t i = 0; i < count && !in->failed; i++) {
		struct xp_code_range *range = xp_push(&table->code);

		if (!range)
			return false;
		range->offset = xp_get_varint(in);
		range->address = xp_get_varint(in);
		range->size = xp_get_varint(in);
	}
	return !in->failed;
}

/* No sum may wrap, so whatever the bytes are, the symbols come out in order. */
static bool decode_symbols(struct xp_symtab *table, struct xp_cursor *in, uint64_t count)
{
	enum { LEAST_SYMBOL_SIZE = 4 };
	const size_t size = (size_t)(in->end - in->at);
	uint64_t previous_end = 0;

	/* At once, since growing would copy a kernel's symbols over and over. */
	if (!xp_reserve(&table->symbols, MIN(count, size / LEAST_SYMBOL_SIZE)) ||
	    !xp_buffer_reserve(&table->strings, size))
		return false;
	for (uint64_t i = 0; i < count && !in->failed; i++) {
		const uint64_t start = previous_end + xp_get_bounded(in, UINT64_MAX - previous_end);
		const uint64_t end = start + xp_get_bounded(in, UINT64_MAX - start);
		const char *name = xp_get_string(in);
		const char *module = xp_get_string(in);

		if (!xp_symtab_append(table, (struct xp_symbol){.start = start, .end = end}, name, module))
			return false;
		previous_end = end;
	}
	return !in->failed;
}

struct xp_symtab *xp_symtab_decode(struct xp_cursor *in)
{
	uint64_t fields[NR_FIELDS];

	for (size_t i = 0; i < NR_FIELDS; i++)
		fields[i] = xp_get_varint(in);

	const enum xp_symtab_kind kind = MIN(fields[KIND], XP_SYMTAB_PROGRAM);
	struct xp_symtab *table = xp_symtab_new(kind, xp_get_string(in));

	if (!table)
		return NULL;
	table->id = fields[ID];
	table->since = fields[SINCE];
	table->time = fields[TIME];
	table->entry_pv = fields[ENTRY_PV];
	table->entry_hvm = fields[ENTRY_HVM];
	table->domain = (uint16_t)fields[DOMAIN];
	table->flags = (unsigned int)fields[FLAGS];
	table->file_size = fields[FILE_SIZE];
	snprintf(table->identity, sizeof(table->identity), "%s", xp_get_string(in));
	if (!decode_ranges(table, in, fields[NR_RANGES]) || !decode_symbols(table, in, fields[NR_SYMBOLS])) {
		xp_symtab_free(table);
		return NULL;
	}
	return table;
}
