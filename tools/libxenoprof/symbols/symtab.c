// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds a symbol table, and looks addresses up in it. */
#include "symbols/symtab.h"

/* The bits of a rank. Each is a reason to prefer another alias, and outweighs all those below it. */
enum {
	RANK_WEAK = 1 << 0,
	RANK_UNDERSCORE = 1 << 1, /* for each one that the name begins with */
	RANK_LOCAL = 1 << 7,
	RANK_NO_SIZE = 1 << 8,
	RANK_SECTION_MARKER = 1 << 9,
};
#define RANK_BOUNDARY UINT32_MAX
/* It is neither a function nor the end of one. */
#define RANK_IGNORED (RANK_BOUNDARY - 1)

enum { MAX_RANKED_UNDERSCORES = 7 };
/* Beyond this many symbols at one address, sorting by insertion is too slow. */
enum { MAX_INSERTED_ALIASES = 64 };

struct xp_symtab *xp_symtab_new(enum xp_symtab_kind kind, const char *path)
{
	struct xp_symtab *table = xp_alloc(sizeof(*table));

	if (!table)
		return NULL;
	table->kind = kind;
	table->path = xp_strdup(path);
	xp_put_string(&table->strings, "");
	if (!table->path || table->strings.failed) {
		xp_symtab_free(table);
		return NULL;
	}
	return table;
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

/* Returns its offset. On failure that is the empty string's, and the strings have failed. */
static uint32_t add_string(struct xp_symtab *table, const char *text)
{
	const size_t offset = table->strings.size;

	xp_put_string(&table->strings, text);
	if (table->strings.size > UINT32_MAX) {
		xp_mark_out_of_memory();
		table->strings.failed = true;
	}
	return table->strings.failed ? 0 : (uint32_t)offset;
}

/* Symbols of one module come together, so the last one's name nearly always serves. */
static uint32_t add_module(struct xp_symtab *table, const char *module)
{
	if (!module || !*module)
		return 0;

	const size_t count = table->symbols.count;
	const uint32_t last = count ? table->symbols.items[count - 1].module : 0;

	if (!strcmp(xp_symtab_string(table, last), module))
		return last;
	return add_string(table, module);
}

bool xp_symtab_append(struct xp_symtab *table, struct xp_symbol symbol, const char *name, const char *module)
{
	symbol.module = add_module(table, module);
	symbol.name = *name ? add_string(table, name) : 0;
	if (table->strings.failed)
		return false;

	struct xp_symbol *slot = xp_push(&table->symbols);

	if (!slot)
		return false;
	*slot = symbol;
	return true;
}

static bool marks_end_of_text(const char *name)
{
	return !strcmp(name, "_etext") || !strcmp(name, "etext") || !strcmp(name, "_einittext");
}

/* The linker's name for the start or end of a part of the text, such as _stextentry or __sched_text_start. */
static bool marks_section(const char *name)
{
	if (name[0] != '_')
		return false;
	if (!strncmp(name, "_stext", strlen("_stext")) || !strncmp(name, "_etext", strlen("_etext")))
		return true;
	if (!strcmp(name, "_text") || !strcmp(name, "_sinittext"))
		return true;
	return strstr(name, "_text_start") || strstr(name, "_text_end") || strstr(name, "_thunk_start");
}

static uint32_t rank_of(const char *name, uint64_t size, enum xp_binding binding)
{
	uint32_t rank = (uint32_t)MIN(strspn(name, "_"), MAX_RANKED_UNDERSCORES) * RANK_UNDERSCORE;

	if (binding == XP_WEAK)
		rank |= RANK_WEAK;
	if (binding == XP_LOCAL)
		rank |= RANK_LOCAL;
	if (!size)
		rank |= RANK_NO_SIZE;
	if (marks_section(name))
		rank |= RANK_SECTION_MARKER;
	return rank;
}

/* Arm's assembler marks where code and data begin, as $x, $d, $a or $t, and perhaps a dot and a number. */
static bool is_mapping_symbol(const char *name)
{
	return name[0] == '$' && name[1] && strchr("xdat", name[1]) && (!name[2] || name[2] == '.');
}

/* The symbols that show where KASLR has put a Linux. */
static void note_landmark(struct xp_symtab *table, uint64_t address, const char *name)
{
	if (!strcmp(name, "entry_SYSCALL_64"))
		table->entry_hvm = address;
	else if (!strcmp(name, "xen_entry_SYSCALL_64") || !strcmp(name, "xen_syscall_target"))
		table->entry_pv = address;
	else if (!strcmp(name, "_etext"))
		table->text_end = address;
	else if (!strcmp(name, "cpu_switch_to"))
		table->is_arm_linux = true;
	if (table->is_arm_linux)
		table->entry_hvm = table->text_end;
}

bool xp_symtab_add(struct xp_symtab *table, uint64_t address, uint64_t size, enum xp_binding binding, const char *name,
		   const char *module)
{
	struct xp_symbol symbol = {.start = address, .end = address, .rank = RANK_BOUNDARY};

	note_landmark(table, address, name);
	/* It enters the table all the same, since the table's size is what bounds the work on a hostile list. */
	if (is_mapping_symbol(name))
		return xp_symtab_append(table, (struct xp_symbol){.rank = RANK_IGNORED}, "", module);
	if (binding == XP_BOUNDARY || marks_end_of_text(name))
		return xp_symtab_append(table, symbol, "", module);
	symbol.end = xp_saturating_sum(address, size);
	symbol.rank = rank_of(name, size, binding);
	return xp_symtab_append(table, symbol, name, module);
}

static int compare_symbols(const void *left, const void *right, void *table)
{
	const struct xp_symbol *a = left;
	const struct xp_symbol *b = right;

	if (a->start != b->start)
		return XP_ORDER(a->start, b->start);
	if (a->rank != b->rank)
		return XP_ORDER(a->rank, b->rank);
	return strcmp(xp_symtab_string(table, a->name), xp_symtab_string(table, b->name));
}

/* Most lists come in order, but for their aliases. This sorts those, and gives up on any other list. */
static bool sort_aliases(struct xp_symtab *table)
{
	struct xp_symbol *symbols = table->symbols.items;

	for (size_t i = 1; i < table->symbols.count; i++) {
		if (symbols[i - 1].start > symbols[i].start)
			return false;
		for (size_t at = i; at && compare_symbols(&symbols[at - 1], &symbols[at], table) > 0; at--) {
			const struct xp_symbol later = symbols[at - 1];

			if (i - at >= MAX_INSERTED_ALIASES)
				return false;
			symbols[at - 1] = symbols[at];
			symbols[at] = later;
		}
	}
	return true;
}

/* Where a symbol that has no size ends. With nothing of its own image behind it, that is the end of its page. */
static uint64_t implied_end(const struct xp_symtab *table, const struct xp_symbol *symbol, const struct xp_symbol *next)
{
	/* The sum wraps in the last page of all. */
	const uint64_t page_end = MAX((symbol->start | (XP_PAGE_SIZE - 1)) + 1, symbol->start);

	if (!next)
		return page_end;
	if (strcmp(xp_symtab_string(table, symbol->module), xp_symtab_string(table, next->module)) != 0)
		return MIN(page_end, next->start);
	return next->start;
}

/* Returns how many are left. */
static size_t drop_ignored(struct xp_symtab *table)
{
	size_t kept = 0;

	xp_each (symbol, &table->symbols)
		if (symbol->rank != RANK_IGNORED)
			table->symbols.items[kept++] = *symbol;
	table->symbols.count = kept;
	return kept;
}

void xp_symtab_finish(struct xp_symtab *table)
{
	struct xp_symbol *symbols = table->symbols.items;
	const size_t count = drop_ignored(table);
	size_t kept = 0;

	if (!sort_aliases(table))
		qsort_r(symbols, count, sizeof(*symbols), compare_symbols, table);
	for (size_t next = 0; next < count;) {
		struct xp_symbol symbol = symbols[next];

		while (next < count && symbols[next].start == symbol.start)
			next++;
		if (symbol.rank == RANK_BOUNDARY)
			continue;
		/* A label inside a function does not split it. */
		if (kept && symbol.start < symbols[kept - 1].end)
			continue;
		if (symbol.end == symbol.start)
			symbol.end = implied_end(table, &symbol, next < count ? &symbols[next] : NULL);
		symbols[kept++] = symbol;
	}
	table->symbols.count = kept;
}

/* From the end, so that a few new symbols move few old ones. */
bool xp_symtab_append_piece(struct xp_symtab *table, const struct xp_symtab *piece)
{
	xp_each (given, &piece->symbols) {
		struct xp_symbol *added = xp_push(&table->symbols);

		if (!added)
			return false;
		*added = *given;
		added->name = given->name ? add_string(table, xp_symtab_string(piece, given->name)) : 0;
		added->module = given->module ? add_string(table, xp_symtab_string(piece, given->module)) : 0;
	}
	return !table->strings.failed;
}

const struct xp_symbol *xp_symtab_before(const struct xp_symtab *table, uint64_t address)
{
	const size_t before = xp_count_up_to(&table->symbols, start, address);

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
	const size_t before = xp_count_up_to(&table->symbols, start, address);

	if (!before || symbols[before - 1].module)
		return false;
	if (address < symbols[before - 1].end)
		return true;
	return before < table->symbols.count && !symbols[before].module;
}

bool xp_symtab_address_of(const struct xp_symtab *table, uint64_t offset, uint64_t size, uint64_t place,
			  uint64_t *address)
{
	/* A debug file has lost its offsets, but a mapping of its one segment of code is known by its size. */
	if (table->flags & XP_SYMTAB_DEBUG_ONLY) {
		if (table->code.count != 1 || table->code.items[0].size != size)
			return false;
		*address = table->code.items[0].address + place;
		return true;
	}
	xp_each (range, &table->code) {
		const uint64_t within = offset + place - range->offset;

		if (within < range->size) {
			*address = range->address + within;
			return true;
		}
	}
	return false;
}

/* Whether nearly all of one's functions start where one of the other's does. */
static bool is_nearly_within(const struct xp_symtab *some, const struct xp_symtab *all)
{
	enum { SYMBOLS_PER_MISMATCH = 10 };
	const uint64_t slide = all->entry_hvm - some->entry_hvm;
	size_t nr_mismatches = 0;

	xp_each (symbol, &some->symbols) {
		if (symbol->module)
			continue;

		const struct xp_symbol *found = xp_symtab_find(all, symbol->start + slide);

		if (!found || found->start != symbol->start + slide)
			nr_mismatches++;
	}
	return nr_mismatches <= some->symbols.count / SYMBOLS_PER_MISMATCH;
}

bool xp_is_same_kernel(const struct xp_symtab *file, const struct xp_symtab *live)
{
	if (xp_is_build_id(file->identity) && xp_is_build_id(live->identity))
		return !strcmp(file->identity, live->identity);
	if (live->flags & XP_SYMTAB_PARTIAL)
		return is_nearly_within(live, file);
	return is_nearly_within(file, live);
}
