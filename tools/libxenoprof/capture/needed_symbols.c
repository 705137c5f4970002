// SPDX-License-Identifier: GPL-2.0-or-later
/* Looks up the addresses of a file's samples as a report will, and writes the symbols that it finds. */
#include "capture/needed_symbols.h"

#define OF_XEN UINT64_MAX
/* In place of a symbol's index: the table itself, which may have to be there with no symbol. */
#define NO_SYMBOL UINT64_MAX

/* A key of the addresses. */
struct address {
	uint64_t owner; /* a domain's id, or OF_XEN */
	uint64_t value;
};

/* A key of what has been written. */
struct written_symbol {
	uint64_t table_id, index;
};

/* A symbol that is about to be written. */
struct pick {
	const struct xp_symtab *table;
	uint64_t index;
};

/* One round of writing. */
struct round {
	struct xp_needed_symbols *needed;
	const struct xp_host *host;
	XP_VECTOR(struct pick) picks;
};

void xp_need_symbols(struct xp_needed_symbols *needed, const struct xp_arch *arch, const struct xp_site *site)
{
	for (unsigned int i = 0; i < (unsigned int)site->nr_xen + site->nr_kernel; i++) {
		const struct address address = {
			.owner = i < site->nr_xen ? OF_XEN : site->domain,
			.value = site->frames[i] - (i ? arch->call_site_offset : 0),
		};

		if (site->frames[i])
			xp_intern(&needed->addresses, &address, sizeof(address));
	}
}

/* Returns whether it is new to the file. */
static bool pick(struct round *round, const struct xp_symtab *table, uint64_t index)
{
	const struct written_symbol key = {.table_id = table->id, .index = index};
	const size_t nr_written = round->needed->written.entries.count;

	if (xp_intern(&round->needed->written, &key, sizeof(key)) != nr_written)
		return false;

	struct pick *slot = xp_push(&round->picks);

	if (slot)
		*slot = (struct pick){.table = table, .index = index};
	return true;
}

/* A report tells an image from its modules by where its own symbols begin and end. */
static void pick_edges(struct round *round, const struct xp_symtab *table)
{
	const struct xp_symbol *symbols = table->symbols.items;
	const size_t count = table->symbols.count;

	for (size_t i = 0; i < count; i++)
		if (!i || i + 1 == count || !symbols[i].module != !symbols[i - 1].module ||
		    !symbols[i].module != !symbols[i + 1].module)
			pick(round, table, i);
}

static void pick_table(struct round *round, const struct xp_symtab *table)
{
	if (pick(round, table, NO_SYMBOL) && table->kind != XP_SYMTAB_MODULES)
		pick_edges(round, table);
}

static void pick_function(struct round *round, const struct xp_symtab *table, uint64_t address)
{
	const struct xp_symbol *symbol = xp_symtab_find(table, address);

	pick_table(round, table);
	if (symbol)
		pick(round, table, (size_t)(symbol - table->symbols.items));
}

/* Every list of modules counts, since one that lacks the address says that its module has gone. */
static void pick_in_kernel(struct round *round, uint16_t domain, uint64_t address)
{
	const struct xp_symtab *kernel = xp_host_kernel(round->host, domain);
	uint64_t slide;

	if (!kernel)
		return;
	if (xp_kernel_slide(round->host, domain, kernel, &slide) >= XP_FIT_NO_SLIDE) {
		pick_table(round, kernel);
		return;
	}
	pick_function(round, kernel, address - slide);
	if (xp_symtab_spans(kernel, address - slide))
		return;

	const struct xp_symtab_list *lists = xp_symtabs_of(&round->host->symtab_index, XP_SYMTAB_MODULES, domain);

	xp_each (table, lists)
		pick_function(round, *table, address);
}

static int compare_picks(const void *left, const void *right)
{
	const struct pick *a = left;
	const struct pick *b = right;

	return a->table != b->table ? XP_ORDER(a->table->id, b->table->id) : XP_ORDER(a->index, b->index);
}

void xp_write_symtab(struct xp_writer *writer, const struct xp_symtab *table)
{
	struct xp_buffer encoded = {0};

	xp_symtab_encode(table, &encoded);
	xp_write_chunk(writer, XP_CHUNK_SYMBOLS, &encoded);
	xp_buffer_free(&encoded);
}

/* Write the picks that are of the same table as the first. Returns the one after those. */
static const struct pick *write_piece(const struct pick *first, const struct pick *end, struct xp_writer *writer)
{
	const struct xp_symtab *table = first->table;
	struct xp_symtab piece = *table;
	const struct pick *next = first;

	piece.flags |= XP_SYMTAB_PARTIAL;
	piece.symbols = (__typeof__(piece.symbols)){0};
	for (; next < end && next->table == table; next++) {
		struct xp_symbol *symbol = next->index == NO_SYMBOL ? NULL : xp_push(&piece.symbols);

		if (symbol)
			*symbol = table->symbols.items[next->index];
	}
	xp_write_symtab(writer, &piece);
	free(piece.symbols.items);
	return next;
}

void xp_write_needed_symbols(struct xp_needed_symbols *needed, const struct xp_host *host, struct xp_writer *writer)
{
	const struct xp_symtab *xen = xp_host_symtab(host, XP_SYMTAB_XEN);
	struct round round = {.needed = needed, .host = host};

	for (; needed->nr_looked_up < needed->addresses.entries.count; needed->nr_looked_up++) {
		const struct address *address = xp_interned_key(&needed->addresses, (uint32_t)needed->nr_looked_up);

		if (address->owner != OF_XEN)
			pick_in_kernel(&round, (uint16_t)address->owner, address->value);
		else if (xen)
			pick_function(&round, xen, address->value);
	}
	if (!round.picks.count)
		return;

	const struct pick *end = round.picks.items + round.picks.count;

	xp_sort(&round.picks, compare_picks);
	for (const struct pick *next = round.picks.items; next < end;)
		next = write_piece(next, end, writer);
	free(round.picks.items);
}

void xp_needed_symbols_free(struct xp_needed_symbols *needed)
{
	xp_interner_free(&needed->addresses);
	xp_interner_free(&needed->written);
	*needed = (struct xp_needed_symbols){0};
}
