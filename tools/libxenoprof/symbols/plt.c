// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Names PLT stubs. Linkers differ in their order and their size, so each is decoded: it jumps through a slot of the
 * GOT, and that slot's relocation says where to. libbfd can do this only for its own linker's layouts.
 */
#include "base/a64.h"
#include "symbols/enomem.h"
#include "symbols/plt.h"
#include "symbols/unpack.h"

enum { SHORT_STUB_SIZE = 8, LONG_STUB_SIZE = 16, OPERAND_SIZE = 4 };

/* A slot of the GOT that is filled with a function's address. */
struct slot {
	uint64_t address;
	uint32_t symbols, symbol; /* the numbers of a section and of an entry in it; 0 for an ifunc */
	uint64_t resolver;	  /* of an ifunc */
};

/* One stub. */
struct stub {
	uint64_t address, size;
	uint64_t slot;
	bool is_from_ebx; /* slot is an offset from that register */
};

/* What is known of one file's stubs. */
struct plt {
	Elf *elf;
	bool is_i386, is_arm64;
	struct xp_elf_bytes got, got_plt;
	XP_VECTOR(struct stub) stubs; /* by address */
	XP_VECTOR(struct slot) slots; /* likewise */
	struct xp_interner resolvers; /* their addresses; a value is 1 + the index of a symbol in the table, or 0 */
};

/* Move past an instruction, if the code has it next. */
static bool skip(struct xp_cursor *code, const char *opcode, size_t operand_size)
{
	const size_t length = strlen(opcode);

	if ((size_t)(code->end - code->at) < length + operand_size || memcmp(code->at, opcode, length) != 0)
		return false;
	code->at += length + operand_size;
	return true;
}

/* It is ADRP, LDR, ADD and BR. With branch protection it has six instructions, of which the first may be BTI. */
static bool decode_arm64_stub(const struct xp_elf_bytes *section, size_t offset, struct stub *stub)
{
	enum { ADRP, LDR, ADD, BR, PROTECTED_LENGTH = 6 };
	const uint32_t bti = 0xd503245f, br_x17 = 0xd61f0220;
	const uint8_t *code = section->data + offset;
	uint64_t page, within;

	*stub = (struct stub){.address = section->address + offset, .size = LONG_STUB_SIZE};
	if (section->size - offset < stub->size)
		return false;

	const size_t first = xp_a64_at(code, 0) == bti ? 1 : 0;

	if (!xp_a64_is_adrp(xp_a64_at(code, first + ADRP), stub->address + first * XP_A64_SIZE, &page) ||
	    !xp_a64_is_load(xp_a64_at(code, first + LDR), &within))
		return false;
	stub->slot = page + within;
	if (xp_a64_at(code, BR) != br_x17)
		stub->size = (uint64_t)PROTECTED_LENGTH * XP_A64_SIZE;
	return stub->size <= section->size - offset;
}

/* False for other code, such as that which binds a symbol at its first call. */
static bool decode_x86_stub(const struct plt *plt, const struct xp_elf_bytes *section, size_t offset, struct stub *stub)
{
	const uint8_t *start = section->data + offset;
	struct xp_cursor code = {.at = start, .end = section->data + section->size};

	*stub = (struct stub){.address = section->address + offset, .size = LONG_STUB_SIZE};
	skip(&code, plt->is_i386 ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa", 0); /* endbr */
	skip(&code, plt->is_i386 ? "\xb9" : "\x41\xbb", OPERAND_SIZE);		/* mold's mov of the stub's number */
	skip(&code, "\xf2", 0);							/* bnd */
	stub->is_from_ebx = plt->is_i386 && skip(&code, "\xff\xa3", OPERAND_SIZE);
	if (!stub->is_from_ebx && !skip(&code, "\xff\x25", OPERAND_SIZE))
		return false;

	const size_t length = (size_t)(code.at - start);

	stub->slot = xp_load(code.at - OPERAND_SIZE, OPERAND_SIZE);
	if (!plt->is_i386)
		stub->slot = stub->address + length + (uint64_t)(int32_t)stub->slot;
	/* A stub that binds lazily goes on with a push. */
	if (length < SHORT_STUB_SIZE && !skip(&code, "\x68", OPERAND_SIZE))
		stub->size = SHORT_STUB_SIZE;
	return stub->size <= section->size - offset;
}

static void find_stubs(struct plt *plt, const char *section_name)
{
	const struct xp_elf_bytes section = xp_elf_section_bytes(plt->elf, section_name);
	struct stub stub;

	for (size_t offset = 0; offset < section.size;) {
		if (plt->is_arm64 ? !decode_arm64_stub(&section, offset, &stub)
				  : !decode_x86_stub(plt, &section, offset, &stub)) {
			offset += plt->is_arm64 ? XP_A64_SIZE : LONG_STUB_SIZE - offset % LONG_STUB_SIZE;
			continue;
		}

		struct stub *added = xp_push(&plt->stubs);

		if (!added)
			return;
		*added = stub;
		offset += stub.size;
	}
}

/* 0 if the section does not hold that address. */
static uint64_t word_at(const struct xp_elf_bytes *section, uint64_t address)
{
	const uint64_t offset = address - section->address;

	if (offset >= section->size || section->size - offset < sizeof(uint32_t))
		return 0;
	return xp_load(section->data + offset, sizeof(uint32_t));
}

_Static_assert(R_386_JMP_SLOT == R_X86_64_JUMP_SLOT && R_386_GLOB_DAT == R_X86_64_GLOB_DAT, "one test serves both");

static bool is_import(const struct plt *plt, uint64_t type)
{
	if (plt->is_arm64)
		return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
	return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
}

static uint64_t type_of_ifunc(const struct plt *plt)
{
	if (plt->is_arm64)
		return R_AARCH64_IRELATIVE;
	return plt->is_i386 ? R_386_IRELATIVE : R_X86_64_IRELATIVE;
}

static void add_slot(void *context, const GElf_Shdr *section, const GElf_Rela *relocation)
{
	struct plt *plt = context;
	const uint64_t type = GELF_R_TYPE(relocation->r_info);
	const bool is_ifunc = type == type_of_ifunc(plt);

	if (!is_ifunc && !is_import(plt, type))
		return;

	struct slot *slot = xp_push(&plt->slots);

	if (!slot)
		return;
	slot->address = relocation->r_offset;
	if (!is_ifunc) {
		slot->symbols = section->sh_link;
		slot->symbol = (uint32_t)GELF_R_SYM(relocation->r_info);
		return;
	}
	slot->resolver = (uint64_t)relocation->r_addend;
	if (section->sh_type == SHT_REL)
		slot->resolver = word_at(&plt->got_plt, slot->address) | word_at(&plt->got, slot->address);
	xp_intern(&plt->resolvers, &slot->resolver, sizeof(slot->resolver));
}

static int compare_slots(const void *left, const void *right)
{
	const struct slot *a = left;
	const struct slot *b = right;

	return XP_ORDER(a->address, b->address);
}

static const struct slot *slot_of(const struct plt *plt, const struct stub *stub, uint64_t ebx)
{
	const struct slot key = {.address = stub->is_from_ebx ? (uint32_t)(ebx + stub->slot) : stub->slot};

	return plt->slots.count ? bsearch(&key, plt->slots.items, plt->slots.count, sizeof(key), compare_slots) : NULL;
}

static size_t count_matches(const struct plt *plt, uint64_t ebx)
{
	size_t count = 0;

	xp_each (stub, &plt->stubs)
		if (slot_of(plt, stub, ebx))
			count++;
	return count;
}

/* In i386 code it points to .got.plt; or to .got, if there is only that or the linker was mold. */
static uint64_t find_ebx(const struct plt *plt)
{
	if (count_matches(plt, plt->got.address) > count_matches(plt, plt->got_plt.address))
		return plt->got.address;
	return plt->got_plt.address;
}

static bool is_better_alias(const struct xp_symtab *table, const struct xp_symbol *a, const struct xp_symbol *b)
{
	if (a->rank != b->rank)
		return a->rank < b->rank;
	return strcmp(xp_symtab_string(table, a->name), xp_symtab_string(table, b->name)) < 0;
}

/* An ifunc's symbol has the address of its resolver. */
static void name_resolvers(struct plt *plt, const struct xp_symtab *table)
{
	const struct xp_symbol *symbols = table->symbols.items;

	for (size_t i = 0; plt->resolvers.entries.count && i < table->symbols.count; i++) {
		const uint32_t index = xp_intern_find(&plt->resolvers, &symbols[i].start, sizeof(symbols[i].start));

		if (index == XP_NONE)
			continue;

		struct xp_interned *entry = &plt->resolvers.entries.items[index];

		if (!entry->value || is_better_alias(table, &symbols[i], &symbols[entry->value - 1]))
			entry->value = i + 1;
	}
}

static const char *ifunc_name(const struct plt *plt, const struct xp_symtab *table, uint64_t resolver)
{
	const uint32_t index = xp_intern_find(&plt->resolvers, &resolver, sizeof(resolver));
	const uint64_t number = index == XP_NONE ? 0 : plt->resolvers.entries.items[index].value;

	return number ? xp_symtab_string(table, table->symbols.items[number - 1].name) : NULL;
}

static const char *imported_name(const struct plt *plt, const struct slot *slot)
{
	Elf_Scn *section = XP_MARK_ENOMEM(elf_getscn(plt->elf, slot->symbols));
	Elf_Data *data = XP_MARK_ENOMEM(elf_getdata(section, NULL));
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!data || !gelf_getshdr(section, &header) || !gelf_getsym(data, (int)slot->symbol, &symbol))
		return NULL;
	return XP_MARK_ENOMEM(elf_strptr(plt->elf, header.sh_link, symbol.st_name));
}

static int compare_stubs(const void *left, const void *right)
{
	const struct stub *a = left;
	const struct stub *b = right;

	return XP_ORDER(a->address, b->address);
}

/* A program at a fixed address exports an ifunc at its stub, but with its resolver's size, which covers other stubs. */
static void trim_symbols(const struct plt *plt, struct xp_symtab *table)
{
	xp_each (symbol, &table->symbols) {
		const struct stub key = {.address = symbol->start};
		const struct stub *stub = bsearch(&key, plt->stubs.items, plt->stubs.count, sizeof(key), compare_stubs);

		if (stub && symbol->end - symbol->start > stub->size)
			symbol->end = symbol->start + stub->size;
	}
}

static void name_stubs(const struct plt *plt, struct xp_symtab *table)
{
	/* Every stub of a hostile file may have the same long name. */
	const size_t most_strings = table->strings.size + XP_MAX_MAP_SIZE;
	const uint64_t ebx = plt->is_i386 ? find_ebx(plt) : 0;
	struct xp_buffer text = {0};

	xp_each (stub, &plt->stubs) {
		const struct slot *slot = slot_of(plt, stub, ebx);

		if (!slot)
			continue;

		const char *name = slot->symbol ? imported_name(plt, slot) : ifunc_name(plt, table, slot->resolver);

		if (!name || !*name)
			continue;
		text.size = 0;
		xp_put_format(&text, "%s@plt", name);
		if (text.failed || table->strings.size > most_strings)
			break;
		if (!xp_symtab_add(table, stub->address, stub->size, XP_GLOBAL, xp_buffer_text(&text), NULL))
			break;
	}
	xp_buffer_free(&text);
}

void xp_add_plt_stubs(struct xp_symtab *table, Elf *elf)
{
	static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt"};
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return;

	struct plt plt = {
		.elf = elf, .is_i386 = header.e_machine == EM_386, .is_arm64 = header.e_machine == EM_AARCH64};

	if (header.e_machine != EM_X86_64 && !plt.is_i386 && !plt.is_arm64)
		return;
	for (size_t i = 0; i < XP_COUNT(sections); i++)
		find_stubs(&plt, sections[i]);
	if (!plt.stubs.count)
		return;
	if (plt.is_i386) {
		plt.got = xp_elf_section_bytes(elf, ".got");
		plt.got_plt = xp_elf_section_bytes(elf, ".got.plt");
	}
	xp_elf_visit_relocations(elf, add_slot, &plt);
	xp_sort(&plt.slots, compare_slots);
	xp_sort(&plt.stubs, compare_stubs);
	trim_symbols(&plt, table);
	name_resolvers(&plt, table);
	name_stubs(&plt, table);

	xp_interner_free(&plt.resolvers);
	free(plt.slots.items);
	free(plt.stubs.items);
}
