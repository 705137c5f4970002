// SPDX-License-Identifier: GPL-2.0-or-later
/* ELF files, through libbfd. It has no public way to a symbol's size, so libelf supplies that. */
#define PACKAGE "xenoprof" /* bfd.h insists on it */
#include <bfd.h>
#include <fcntl.h>
#include <gelf.h>
#include <libiberty/demangle.h>
#include <unistd.h>

#include "symbols/symbols.h"

static void stay_silent(const char *format, va_list arguments)
{
	(void)format;
	(void)arguments;
}

static bfd *open_bfd(const char *path, int fd)
{
	bfd_init();
	bfd_set_error_handler(stay_silent);

	bfd *file = bfd_fdopenr(path, NULL, fcntl(fd, F_DUPFD_CLOEXEC, 0));

	if (file && !bfd_check_format(file, bfd_object)) {
		bfd_close(file);
		return NULL;
	}
	return file;
}

/* Fill an interner whose keys are addresses, and whose values are sizes. */
static bool read_sizes(int fd, struct xp_interner *sizes)
{
	Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	bool ok = true;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		GElf_Sym symbol;

		if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
			continue;

		Elf_Data *data = elf_getdata(section, NULL);

		for (int i = 0; ok && data && gelf_getsym(data, i, &symbol); i++) {
			if (!symbol.st_size || GELF_ST_TYPE(symbol.st_info) == STT_TLS)
				continue;

			const uint32_t index = xp_intern(sizes, &symbol.st_value, sizeof(symbol.st_value));

			ok = index != XP_NONE;
			if (ok)
				sizes->entries.items[index].value =
					MAX(sizes->entries.items[index].value, symbol.st_size);
		}
	}
	elf_end(elf);
	return ok;
}

/* A module's sections each begin at 0, so one table can hold only one of them: .text. */
static bool is_code(const asection *section)
{
	return (section->flags & SEC_CODE) &&
	       ((bfd_get_file_flags(section->owner) & (EXEC_P | DYNAMIC)) || !strcmp(section->name, ".text"));
}

static bool add_symbol(struct xp_symtab *table, const asymbol *symbol, const struct xp_interner *sizes)
{
	const uint64_t address = bfd_asymbol_value(symbol);
	const uint32_t sized = xp_intern_find(sizes, &address, sizeof(address));
	enum xp_binding binding = symbol->flags & BSF_GLOBAL ? XP_GLOBAL
				  : symbol->flags & BSF_WEAK ? XP_WEAK
							     : XP_LOCAL;

	if (!is_code(symbol->section) || (symbol->flags & (BSF_SECTION_SYM | BSF_FILE)) || !*symbol->name)
		return true;
	if ((symbol->flags & BSF_OBJECT) || symbol->value >= bfd_section_size(symbol->section))
		binding = XP_BOUNDARY;

	char *name = strndup(symbol->name, strcspn(symbol->name, "@")); /* less its version */
	const bool ok = name && xp_symtab_add(table, address,
					      sized < sizes->entries.count ? sizes->entries.items[sized].value : 0,
					      binding, name, NULL);

	free(name);
	return ok;
}

static bool is_stripped(bfd *file)
{
	return !(bfd_get_file_flags(file) & HAS_SYMS) || bfd_get_symtab_upper_bound(file) <= (long)sizeof(void *);
}

static bool add_symbols(struct xp_symtab *table, bfd *file, int fd)
{
	const bool stripped = is_stripped(file);
	const long bytes = stripped ? bfd_get_dynamic_symtab_upper_bound(file) : bfd_get_symtab_upper_bound(file);
	struct xp_interner sizes = {0};

	if (bytes <= 0)
		return true;

	asymbol **symbols = malloc((size_t)bytes);
	bool ok = symbols && read_sizes(fd, &sizes);
	const long count = !ok	      ? 0
			   : stripped ? bfd_canonicalize_dynamic_symtab(file, symbols)
				      : bfd_canonicalize_symtab(file, symbols);

	for (long i = 0; ok && i < count; i++)
		ok = add_symbol(table, symbols[i], &sizes);
	xp_interner_free(&sizes);
	free(symbols);
	return ok;
}

static bool add_debug_symbols(struct xp_symtab *table, struct xp_sysroot *root, int image)
{
	char path[PATH_MAX];
	const int fd = xp_open_debug_file(root, table, image, path);
	bfd *file = fd < 0 ? NULL : open_bfd(path, fd);
	const bool ok = !file || ((table->debug_path = strdup(path)) && add_symbols(table, file, fd));

	if (file && !is_stripped(file))
		table->flags &= ~(unsigned int)XP_SYMTAB_STRIPPED;
	if (file)
		bfd_close(file);
	if (fd >= 0)
		close(fd);
	return ok;
}

static bool add_code_range(struct xp_symtab *table, struct xp_code_range range)
{
	struct xp_code_range *slot = xp_push(&table->code);

	if (slot)
		*slot = range;
	return slot;
}

/* Whole pages, as they are mapped. */
static bool add_code_segments(struct xp_symtab *table, int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Phdr segment;
	bool ok = true;

	table->code.count = 0;
	for (int i = 0; ok && elf && gelf_getphdr(elf, i, &segment); i++) {
		const uint64_t start = segment.p_vaddr & -XP_PAGE_SIZE;

		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
			ok = add_code_range(
				table,
				(struct xp_code_range){
					0, start, roundup(segment.p_vaddr + segment.p_memsz, XP_PAGE_SIZE) - start});
	}
	elf_end(elf);
	return ok;
}

static bool add_code_ranges(struct xp_symtab *table, const bfd *file, int fd)
{
	for (const asection *section = file->sections; section; section = section->next) {
		if (!is_code(section))
			continue;
		if (!strcmp(section->name, ".text"))
			table->text_address = section->vma;
		if (!(section->flags & SEC_HAS_CONTENTS))
			table->flags |= XP_SYMTAB_DEBUG_ONLY;
		if (!add_code_range(table,
				    (struct xp_code_range){(uint64_t)section->filepos, section->vma, section->size}) ||
		    !xp_symtab_add(table, section->vma + section->size, 0, XP_BOUNDARY, "", NULL))
			return false;
	}
	return !(table->flags & XP_SYMTAB_DEBUG_ONLY) || add_code_segments(table, fd);
}

bool xp_symtab_read_elf(struct xp_symtab *table, struct xp_sysroot *root, int fd, struct xp_error *error)
{
	bfd *file = open_bfd(table->path, fd);

	if (!file)
		return xp_fail(error, XP_ERROR_TODO, "%s is a cut or corrupt ELF file (%s); copy it again", table->path,
			       bfd_errmsg(bfd_get_error()));
	xp_image_identity(fd, table->identity);
	table->file_size = bfd_get_size(file);
	if (is_stripped(file))
		table->flags |= XP_SYMTAB_STRIPPED;
	if (!(bfd_get_file_flags(file) & (EXEC_P | DYNAMIC)))
		table->flags |= XP_SYMTAB_RELOCATABLE;

	const bool ok =
		add_code_ranges(table, file, fd) && add_symbols(table, file, fd) && add_debug_symbols(table, root, fd);

	bfd_close(file);
	xp_symtab_finish(table);
	return ok || xp_no_memory(error);
}

bool xp_read_elf_section(int fd, const char *name, struct xp_buffer *content, uint64_t *address)
{
	bfd *file = open_bfd(name, fd);
	asection *section = file ? bfd_get_section_by_name(file, name) : NULL;
	const bool found = section && (section->flags & SEC_HAS_CONTENTS) && section->size <= XP_MAX_MAP_SIZE &&
			   xp_buffer_reserve(content, section->size) &&
			   bfd_get_section_contents(file, section, content->data + content->size, 0, section->size);

	if (found) {
		content->size += section->size;
		*address = section->vma;
	}
	if (file)
		bfd_close(file);
	return found;
}

char *xp_demangle(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') ? bfd_demangle(NULL, name, DMGL_PARAMS | DMGL_ANSI)
								    : NULL;
}
