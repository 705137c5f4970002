// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads Go's pclntab. Go's runtime/symtab.go and debug/gosym describe its layouts. */
#include "symbols/go.h"

/* The header is a magic number, two zeros, the size of an instruction and that of a word; and then words. */
enum { MAGIC_SIZE = 4, PADDING_SIZE = 2, WORD_SIZE_AT = 7, WORDS_AT = 8, MAX_HEADER_WORDS = 8 };
/* Which of those words. */
enum { HEADER_COUNT = 0, HEADER_TEXT = 2 };
/* And which of the runtime's moduledata. */
enum { MODULE_HEADER = 0, MODULE_NAMES = 1, MODULE_MIN_PC = 20, MODULE_TEXT = 22, MODULE_WORDS };
/* How many headers are tried in one section, and how far the last function may end from the end of the text. */
enum { MAX_HEADERS = 16, MAX_TEXT_PADDING = 64 };

/* What differs between releases of Go. */
struct layout {
	uint32_t magic;
	unsigned int names, functions; /* the header's words that hold their offsets; 0 if it has none */
	bool is_relative;	       /* addresses are 32-bit offsets from the start of Go's text */
};

static const struct layout layouts[] = {
	{.magic = 0xfffffffb},							/* 1.2 */
	{.magic = 0xfffffffa, .names = 2, .functions = 6},			/* 1.16 */
	{.magic = 0xfffffff0, .names = 3, .functions = 7, .is_relative = true}, /* 1.18 */
	{.magic = 0xfffffff1, .names = 3, .functions = 7, .is_relative = true}, /* 1.20 */
};

/* A table whose header is sound. Its index has each function's start and the offset of its record, and then an end. */
struct pclntab {
	struct xp_elf_bytes bytes; /* from the header to the end of the section */
	const struct layout *layout;
	size_t word_size, field_size;
	uint64_t count;
	uint64_t names, records, index; /* offsets in the bytes */
	uint64_t text;			/* what its addresses count from */
};

/* One function. */
struct function {
	uint64_t start, end;
	const char *name;
};

static uint64_t word_of(const struct pclntab *go, const uint8_t *words, size_t number)
{
	return xp_load(words + number * go->word_size, go->word_size);
}

static uint64_t index_field(const struct pclntab *go, uint64_t number)
{
	return xp_load(go->bytes.data + go->index + number * go->field_size, go->field_size);
}

static const struct layout *layout_of(const uint8_t *header)
{
	for (size_t i = 0; i < XP_COUNT(layouts); i++)
		if (xp_load(header, MAGIC_SIZE + PADDING_SIZE) == layouts[i].magic)
			return &layouts[i];
	return NULL;
}

static bool read_header(struct xp_elf_bytes bytes, struct pclntab *go)
{
	if (bytes.size < WORDS_AT + MAX_HEADER_WORDS * sizeof(uint64_t))
		return false;
	*go = (struct pclntab){.bytes = bytes, .layout = layout_of(bytes.data), .word_size = bytes.data[WORD_SIZE_AT]};
	if (!go->layout || (go->word_size != sizeof(uint32_t) && go->word_size != sizeof(uint64_t)))
		return false;

	const uint8_t *words = bytes.data + WORDS_AT;

	go->field_size = go->layout->is_relative ? sizeof(uint32_t) : go->word_size;
	go->count = word_of(go, words, HEADER_COUNT);
	go->index = WORDS_AT + go->word_size;
	if (go->layout->functions) {
		go->names = word_of(go, words, go->layout->names);
		go->records = word_of(go, words, go->layout->functions);
		go->index = go->records;
	}
	if (go->names >= bytes.size || go->index >= bytes.size || !go->count || go->count > bytes.size)
		return false;
	return (2 * go->count + 1) * go->field_size <= bytes.size - go->index;
}

/* A record begins with the function's start again, and the offset of its name. */
static bool read_function(const struct pclntab *go, uint64_t number, struct function *function)
{
	const struct xp_elf_bytes *bytes = &go->bytes;
	const uint64_t start = index_field(go, 2 * number);
	const uint64_t record = xp_saturating_sum(go->records, index_field(go, 2 * number + 1));

	if (record > bytes->size - go->field_size - sizeof(uint32_t))
		return false;
	if (xp_load(bytes->data + record, go->field_size) != start)
		return false;

	const uint64_t name = go->names + xp_load(bytes->data + record + go->field_size, sizeof(uint32_t));

	if (name >= bytes->size || !memchr(bytes->data + name, 0, bytes->size - name))
		return false;
	*function = (struct function){
		.start = go->text + start,
		.end = go->text + index_field(go, 2 * number + 2),
		.name = (const char *)bytes->data + name,
	};
	return function->start <= function->end;
}

/* lld leaves a pointer 0 in the file, and has its value only in the relocation. */
static void relocate_word(void *context, const GElf_Shdr *section, const GElf_Rela *relocation)
{
	const struct xp_elf_bytes *bytes = context;
	const uint64_t offset = relocation->r_offset - bytes->address;
	const uint64_t value = htole64((uint64_t)relocation->r_addend);
	const uint64_t type = GELF_R_TYPE(relocation->r_info);

	if (section->sh_type != SHT_RELA || (type != R_X86_64_RELATIVE && type != R_AARCH64_RELATIVE))
		return;
	if (offset < bytes->size && bytes->size - offset >= sizeof(value))
		memcpy(bytes->data + offset, &value, sizeof(value));
}

static struct xp_elf_bytes relocated_section(Elf *elf, const char *name)
{
	struct xp_elf_bytes bytes = xp_elf_section_bytes(elf, name);

	if (bytes.size)
		xp_elf_visit_relocations(elf, relocate_word, &bytes);
	return bytes;
}

/* From Go 1.26 on only the moduledata has it. That is known by its pointers into the table. 0 if there is none. */
static uint64_t find_text(const struct pclntab *go, Elf *elf)
{
	const uint64_t in_header = word_of(go, go->bytes.data + WORDS_AT, HEADER_TEXT);

	if (in_header)
		return in_header;

	const struct xp_elf_bytes modules = relocated_section(elf, ".go.module");

	for (size_t at = 0; at + MODULE_WORDS * go->word_size <= modules.size; at += go->word_size) {
		const uint8_t *module = modules.data + at;
		const uint64_t text = word_of(go, module, MODULE_TEXT);

		if (word_of(go, module, MODULE_HEADER) != go->bytes.address)
			continue;
		if (word_of(go, module, MODULE_NAMES) != go->bytes.address + go->names)
			continue;
		if (word_of(go, module, MODULE_MIN_PC) == text + index_field(go, 0))
			return text;
	}
	return 0;
}

/* Functions seldom share a name, so theirs take little more room than the table. A hostile file's could take any. */
static bool is_sound(const struct pclntab *go, const GElf_Shdr *text)
{
	size_t names_size = 0;
	struct function function;

	for (uint64_t i = 0; i < go->count; i++) {
		if (!read_function(go, i, &function))
			return false;
		if (function.start < text->sh_addr || function.end - text->sh_addr > text->sh_size)
			return false;
		names_size += strlen(function.name);
		if (names_size > 2 * go->bytes.size)
			return false;
	}
	return true;
}

static void add_functions(struct xp_symtab *table, const struct pclntab *go, const GElf_Shdr *text)
{
	const uint64_t go_size = index_field(go, 2 * go->count) - index_field(go, 0);
	struct function function;

	for (uint64_t i = 0; i < go->count && read_function(go, i, &function); i++) {
		if (function.start == function.end || !*function.name)
			continue;
		if (!xp_symtab_add(table, function.start, function.end - function.start, XP_GLOBAL, function.name,
				   NULL))
			return;
	}
	/* Any other code is C's, whose names are still missing. */
	if (text->sh_size - go_size <= MAX_TEXT_PADDING)
		table->flags &= ~(unsigned int)XP_SYMTAB_STRIPPED;
}

/* Returns whether the section holds a sound table. */
static bool add_from_section(struct xp_symtab *table, Elf *elf, const char *name, const GElf_Shdr *text)
{
	const struct xp_elf_bytes section = relocated_section(elf, name);
	unsigned int nr_headers = 0;

	for (size_t at = 0; at < section.size && nr_headers < MAX_HEADERS; at += sizeof(uint32_t)) {
		const struct xp_elf_bytes rest = {
			.data = section.data + at,
			.size = section.size - at,
			.address = section.address + at,
		};
		struct pclntab go;

		if (!read_header(rest, &go))
			continue;
		nr_headers++;
		if (go.layout->is_relative)
			go.text = find_text(&go, elf);
		if (is_sound(&go, text)) {
			add_functions(table, &go, text);
			return true;
		}
	}
	return false;
}

void xp_add_go_functions(struct xp_symtab *table, Elf *elf)
{
	GElf_Shdr text, header;

	if (!xp_elf_find_section(elf, ".text", &text))
		return;
	if (add_from_section(table, elf, ".gopclntab", &text))
		return;
	if (add_from_section(table, elf, ".data.rel.ro.gopclntab", &text))
		return;
	/* An external linker merges that section with others. Only Go makes a .noptrdata. */
	if (xp_elf_find_section(elf, ".noptrdata", &header))
		add_from_section(table, elf, ".data.rel.ro", &text);
}
