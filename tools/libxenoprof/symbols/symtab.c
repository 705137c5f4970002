// SPDX-License-Identifier: GPL-2.0-or-later
/* A sorted table of functions that do not overlap. */
#include "symbols/symbols.h"

#define PAGE_END(address) (((address) | 0xfff) + 1)
#define BOUNDARY_RANK UINT32_MAX
#define MOST_ALIASES 64

struct xp_symtab *xp_symtab_new(enum xp_symtab_kind kind, const char *path)
{
	struct xp_symtab *table = calloc(1, sizeof(*table));

	if (!table)
		return NULL;
	table->kind = kind;
	table->path = strdup(path);
	xp_put_string(&table->strings, "");
	if (table->path && !table->strings.failed)
		return table;
	xp_symtab_free(table);
	return NULL;
}

static uint32_t add_string(struct xp_symtab *table, const char *text)
{
	const size_t offset = table->strings.size;

	xp_put_string(&table->strings, text);
	table->strings.failed |= table->strings.size > UINT32_MAX;
	return table->strings.failed ? 0 : (uint32_t)offset;
}

/* Symbols of one module come together, so the last one's name nearly always serves. */
static uint32_t add_module(struct xp_symtab *table, const char *module)
{
	const uint32_t last = table->symbols.count ? table->symbols.items[table->symbols.count - 1].module : 0;

	if (!module || !*module)
		return 0;
	return strcmp(xp_symtab_string(table, last), module) != 0 ? add_string(table, module) : last;
}

static bool append(struct xp_symtab *table, struct xp_symbol symbol, const char *name, const char *module)
{
	symbol.module = add_module(table, module);
	symbol.name = *name ? add_string(table, name) : 0;

	struct xp_symbol *slot = xp_push(&table->symbols);

	if (slot)
		*slot = symbol;
	return slot && !table->strings.failed;
}

static bool marks_end_of_text(const char *name)
{
	return !strcmp(name, "_etext") || !strcmp(name, "etext") || !strcmp(name, "_einittext");
}

/* The linker's name for the start or end of a part of the text, such as _stextentry or __sched_text_start. */
static bool marks_section(const char *name)
{
	return name[0] == '_' &&
	       (!strncmp(name, "_stext", 6) || !strcmp(name, "_text") || !strcmp(name, "_sinittext") ||
		!strncmp(name, "_etext", 6) || strstr(name, "_text_start") || strstr(name, "_text_end") ||
		strstr(name, "_thunk_start"));
}

bool xp_symtab_add(struct xp_symtab *table, uint64_t address, uint64_t size, enum xp_binding binding, const char *name,
		   const char *module)
{
	struct xp_symbol symbol = {.start = address, .end = address + MIN(size, UINT64_MAX - address)};

	if (!strcmp(name, "entry_SYSCALL_64"))
		table->entry_hvm = address;
	else if (!strcmp(name, "xen_entry_SYSCALL_64") || !strcmp(name, "xen_syscall_target"))
		table->entry_pv = address;

	if (binding == XP_BOUNDARY || marks_end_of_text(name))
		return append(table, (struct xp_symbol){address, address, .rank = BOUNDARY_RANK}, "", module);

	/* Prefer the alias that is no marker, then one with a size, then a global one, with the fewest underscores,
	 * that is not weak. */
	symbol.rank = (marks_section(name) ? 1U << 9 : 0) | (size ? 0 : 1U << 8) | (binding == XP_LOCAL ? 1U << 7 : 0) |
		      (uint32_t)MIN(strspn(name, "_"), 7) << 1 | (binding == XP_WEAK);
	return append(table, symbol, name, module);
}

static int compare_symbols(const void *left, const void *right, void *table)
{
	const struct xp_symbol *a = left, *b = right;

	if (a->start != b->start)
		return XP_ORDER(a->start, b->start);
	if (a->rank != b->rank)
		return XP_ORDER(a->rank, b->rank);
	return strcmp(xp_symtab_string(table, a->name), xp_symtab_string(table, b->name));
}

/* With nothing of its own image behind it, a symbol is trusted to the end of its page. */
static uint64_t implied_end(const struct xp_symtab *table, const struct xp_symbol *symbol, const struct xp_symbol *next)
{
	const uint64_t page_end = MAX(PAGE_END(symbol->start), symbol->start);

	if (!next)
		return page_end;
	if (strcmp(xp_symtab_string(table, symbol->module), xp_symtab_string(table, next->module)) != 0)
		return MIN(page_end, next->start);
	return next->start;
}

void xp_symtab_finish(struct xp_symtab *table)
{
	struct xp_symbol *symbols = table->symbols.items;
	const size_t count = table->symbols.count;
	size_t kept = 0;
	bool sorted = true;

	/* Most lists come in order, but for their aliases. */
	for (size_t i = 1; sorted && i < count; i++) {
		size_t at = i;

		sorted = symbols[i - 1].start <= symbols[i].start;
		for (; sorted && at && compare_symbols(&symbols[at - 1], &symbols[at], table) > 0; at--) {
			const struct xp_symbol later = symbols[at - 1];

			symbols[at - 1] = symbols[at];
			symbols[at] = later;
			sorted = i - at < MOST_ALIASES;
		}
	}
	if (!sorted)
		qsort_r(symbols, count, sizeof(*symbols), compare_symbols, table);
	for (size_t i = 0, next; i < count; i = next) {
		struct xp_symbol symbol = symbols[i];

		for (next = i + 1; next < count && symbols[next].start == symbol.start;)
			next++;
		/* A label inside a function does not split it. */
		if (symbol.rank == BOUNDARY_RANK || (kept && symbol.start < symbols[kept - 1].end))
			continue;
		if (symbol.end == symbol.start)
			symbol.end = implied_end(table, &symbol, next < count ? &symbols[next] : NULL);
		symbols[kept++] = symbol;
	}
	table->symbols.count = kept;
}

/* How many symbols start at or below the address. */
static size_t count_up_to(const struct xp_symtab *table, uint64_t address)
{
	size_t low = 0, high = table->symbols.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (table->symbols.items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct xp_symbol *xp_symtab_before(const struct xp_symtab *table, uint64_t address)
{
	const size_t before = count_up_to(table, address);

	return before ? &table->symbols.items[before - 1] : NULL;
}

const struct xp_symbol *xp_symtab_find(const struct xp_symtab *table, uint64_t address)
{
	const struct xp_symbol *symbol = xp_symtab_before(table, address);

	return symbol && address < symbol->end ? symbol : NULL;
}

bool xp_symtab_spans(const struct xp_symtab *table, uint64_t address)
{
	const struct xp_symbol *symbols = table->symbols.items;
	const size_t before = count_up_to(table, address);

	if (!before || symbols[before - 1].module)
		return false;
	return address < symbols[before - 1].end || (before < table->symbols.count && !symbols[before].module);
}

/* A debug file has lost its offsets, but a mapping of a whole segment is known by its size. */
bool xp_symtab_address_of(const struct xp_symtab *table, uint64_t offset, uint64_t size, uint64_t place,
			  uint64_t *address)
{
	const bool by_size = table->flags & XP_SYMTAB_DEBUG_ONLY;

	xp_each (range, &table->code)
		if (by_size ? table->code.count == 1 && range->size == size
			    : offset + place - range->offset < range->size) {
			*address = range->address + (by_size ? place : offset + place - range->offset);
			return true;
		}
	return false;
}

bool xp_is_same_kernel(const struct xp_symtab *file, const struct xp_symtab *live)
{
	const uint64_t slide = live->entry_hvm - file->entry_hvm;
	size_t agreeing = 0;

	if (xp_is_build_id(file->identity) && xp_is_build_id(live->identity))
		return !strcmp(file->identity, live->identity);
	xp_each (symbol, &file->symbols) {
		const struct xp_symbol *found = xp_symtab_find(live, symbol->start + slide);

		agreeing += symbol->module || (found && found->start == symbol->start + slide);
	}
	return agreeing >= file->symbols.count - file->symbols.count / 10;
}

void xp_symtab_encode(const struct xp_symtab *table, struct xp_buffer *out)
{
	const uint64_t fields[] = {table->kind,	     table->id,		table->since,	     table->time,
				   table->entry_pv,  table->entry_hvm,	table->domain,	     table->flags,
				   table->file_size, table->code.count, table->symbols.count};
	uint64_t previous = 0;

	for (size_t i = 0; i < XP_COUNT(fields); i++)
		xp_put_varint(out, fields[i]);
	xp_put_string(out, table->path);
	xp_put_string(out, table->identity);
	xp_each (range, &table->code) {
		xp_put_varint(out, range->offset);
		xp_put_varint(out, range->address);
		xp_put_varint(out, range->size);
	}
	xp_each (symbol, &table->symbols) {
		xp_put_varint(out, symbol->start - previous);
		xp_put_varint(out, symbol->end - symbol->start);
		xp_put_string(out, xp_symtab_string(table, symbol->name));
		xp_put_string(out, xp_symtab_string(table, symbol->module));
		previous = symbol->end;
	}
}

struct xp_symtab *xp_symtab_decode(struct xp_cursor *in)
{
	uint64_t fields[11], previous = 0;

	for (size_t i = 0; i < XP_COUNT(fields); i++)
		fields[i] = xp_get_varint(in);

	struct xp_symtab *table =
		xp_symtab_new((enum xp_symtab_kind)MIN(fields[0], XP_SYMTAB_PROGRAM), xp_get_string(in));
	bool ok = table;

	if (ok) {
		table->id = fields[1];
		table->since = fields[2];
		table->time = fields[3];
		table->entry_pv = fields[4];
		table->entry_hvm = fields[5];
		table->domain = (uint16_t)fields[6];
		table->flags = (unsigned int)fields[7];
		table->file_size = fields[8];
		snprintf(table->identity, sizeof(table->identity), "%s", xp_get_string(in));
	}
	for (uint64_t left = fields[9]; ok && left && !in->failed; left--) {
		struct xp_code_range *range = xp_push(&table->code);

		ok = range;
		if (ok) {
			range->offset = xp_get_varint(in);
			range->address = xp_get_varint(in);
			range->size = xp_get_varint(in);
		}
	}
	for (uint64_t left = fields[10]; ok && left && !in->failed; left--) {
		struct xp_symbol symbol = {.start = previous + xp_get_bounded(in, UINT64_MAX - previous)};

		previous = symbol.end = symbol.start + xp_get_bounded(in, UINT64_MAX - symbol.start);

		const char *name = xp_get_string(in);

		ok = append(table, symbol, name, xp_get_string(in));
	}
	if (ok && !in->failed)
		return table;
	xp_symtab_free(table);
	return NULL;
}

void xp_symtab_free(struct xp_symtab *table)
{
	if (!table)
		return;
	xp_buffer_free(&table->strings);
	free(table->symbols.items);
	free(table->code.items);
	free(table->path);
	free(table->debug_path);
	free(table);
}
