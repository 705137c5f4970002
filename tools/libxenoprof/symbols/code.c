// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds where code lies in a file, through libelf, and reads it. */
#include <fcntl.h>
#include <unistd.h>

#include "symbols/code.h"
#include "symbols/enomem.h"
#include "symbols/libelf.h"

/* A module's list of symbols. */
struct module {
	Elf *elf;
	Elf_Data *symbols;
	size_t names; /* the section that has theirs */
};

static bool read_at(int fd, uint64_t offset, size_t size, struct xp_buffer *out)
{
	if (!size || offset > INT64_MAX || !xp_buffer_reserve(out, size))
		return false;
	if (pread(fd, out->data, size, (off_t)offset) != (ssize_t)size)
		return false;
	out->size = size;
	return true;
}

/* *left is how much of that segment there is from the address on. */
static bool find_in_segments(Elf *elf, uint64_t address, uint64_t *offset, uint64_t *left)
{
	GElf_Phdr segment;

	for (int index = 0; xp_elf_next_segment(elf, PT_LOAD, &index, &segment);) {
		const uint64_t within = address - segment.p_vaddr;

		if (within < segment.p_filesz) {
			*offset = segment.p_offset + within;
			*left = segment.p_filesz - within;
			return true;
		}
	}
	return false;
}

/* A debug file may keep the image's segments as they were, so only its sections tell that the code has gone. */
static bool is_left_out(Elf *elf, uint64_t address)
{
	GElf_Shdr header;

	for (Elf_Scn *section = xp_elf_next_section(elf, NULL, &header); section;
	     section = xp_elf_next_section(elf, section, &header))
		if ((header.sh_flags & SHF_EXECINSTR) && address - header.sh_addr < header.sh_size)
			return header.sh_type == SHT_NOBITS;
	return false;
}

static bool is_32bit(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_machine == EM_386;
}

bool xp_read_code(struct xp_code_bytes *code, int fd, uint64_t linked, size_t size)
{
	Elf *elf = xp_elf_open(fd);
	uint64_t offset, left;
	const bool is_there = find_in_segments(elf, linked, &offset, &left) && !is_left_out(elf, linked);

	code->is_32bit = is_32bit(elf);
	elf_end(elf);
	return is_there && read_at(fd, offset, MIN(MIN(size, left), XP_MAX_CODE_SIZE), &code->bytes);
}

static const char *name_of(const struct module *module, const GElf_Sym *symbol)
{
	const char *name = XP_MARK_ENOMEM(elf_strptr(module->elf, module->names, symbol->st_name));

	return name ? name : "";
}

static bool find_function(const struct module *module, const char *name, GElf_Sym *found)
{
	unsigned int nr_found = 0;
	GElf_Sym symbol;

	for (int i = 0; gelf_getsym(module->symbols, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || strcmp(name_of(module, &symbol), name) != 0)
			continue;
		*found = symbol;
		nr_found++;
	}
	return nr_found == 1;
}

/* The assembler refers to a static function by its section. A call's displacement counts from its own end. */
static const char *name_of_target(const struct module *module, const GElf_Rela *relocation)
{
	const uint64_t place = (uint64_t)relocation->r_addend + sizeof(int32_t);
	GElf_Sym target, symbol;

	if (!gelf_getsym(module->symbols, (int)GELF_R_SYM(relocation->r_info), &target))
		return "";
	if (GELF_ST_TYPE(target.st_info) != STT_SECTION)
		return name_of(module, &target);
	for (int i = 0; gelf_getsym(module->symbols, i, &symbol); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx == target.st_shndx &&
		    symbol.st_value == place)
			return name_of(module, &symbol);
	return "";
}

static void add_relocations(struct xp_code_bytes *code, const struct module *module, Elf_Scn *section, uint64_t start)
{
	Elf_Data *data = XP_MARK_ENOMEM(elf_getdata(section, NULL));
	GElf_Rela relocation;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		const uint64_t offset = relocation.r_offset - start;
		struct xp_code_relocation *added = offset < code->bytes.size ? xp_push(&code->relocations) : NULL;

		if (!added)
			continue;
		*added = (struct xp_code_relocation){.offset = offset, .name = code->names.size};
		xp_put_string(&code->names, name_of_target(module, &relocation));
	}
}

static int compare_relocations(const void *left, const void *right)
{
	const struct xp_code_relocation *a = left;
	const struct xp_code_relocation *b = right;

	return XP_ORDER(a->offset, b->offset);
}

static bool read_from_module(struct xp_code_bytes *code, Elf *elf, int fd, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *symbols = xp_elf_find_section(elf, ".symtab", &header);
	GElf_Sym function = {0};

	if (!symbols)
		return false;

	const struct module module = {
		.elf = elf, .symbols = XP_MARK_ENOMEM(elf_getdata(symbols, NULL)), .names = header.sh_link};

	if (!module.symbols || !find_function(&module, name, &function))
		return false;
	if (!gelf_getshdr(elf_getscn(elf, function.st_shndx), &header) || header.sh_type != SHT_PROGBITS)
		return false;
	if (!read_at(fd, header.sh_offset + function.st_value, MIN(function.st_size, XP_MAX_CODE_SIZE), &code->bytes))
		return false;
	code->is_32bit = is_32bit(elf);
	for (Elf_Scn *section = xp_elf_next_section(elf, NULL, &header); section;
	     section = xp_elf_next_section(elf, section, &header))
		if (header.sh_type == SHT_RELA && header.sh_info == function.st_shndx)
			add_relocations(code, &module, section, function.st_value);
	xp_sort(&code->relocations, compare_relocations);
	return !code->names.failed;
}

bool xp_read_module_code(struct xp_code_bytes *code, int fd, const char *function)
{
	Elf *elf = xp_elf_open(fd);
	const bool is_read = read_from_module(code, elf, fd, function);

	elf_end(elf);
	return is_read;
}

void xp_code_bytes_free(struct xp_code_bytes *code)
{
	xp_buffer_free(&code->bytes);
	xp_buffer_free(&code->names);
	free(code->relocations.items);
	*code = (struct xp_code_bytes){0};
}

bool xp_is_elf32(int fd)
{
	Elf *elf = xp_elf_open(fd);
	const bool is_elf32 = elf && gelf_getclass(elf) == ELFCLASS32;

	elf_end(elf);
	return is_elf32;
}

bool xp_has_code(int fd)
{
	Elf *elf = xp_elf_open(fd);
	GElf_Shdr text;
	const bool is_debug_file = xp_elf_find_section(elf, ".text", &text) && text.sh_type == SHT_NOBITS;
	const bool is_elf = elf_kind(elf) == ELF_K_ELF;

	elf_end(elf);
	return is_elf && !is_debug_file;
}

int xp_open_kcore(void)
{
	return open("/proc/kcore", O_RDONLY | O_CLOEXEC);
}

bool xp_read_kcore(int kcore, uint64_t address, size_t size, struct xp_buffer *out)
{
	Elf *elf = xp_elf_open(kcore);
	uint64_t offset, left;
	const bool is_there = find_in_segments(elf, address, &offset, &left);

	elf_end(elf);
	return is_there && read_at(kcore, offset, size, out);
}
