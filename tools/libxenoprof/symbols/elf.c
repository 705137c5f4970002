// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads ELF files through libbfd. It has no public way to a symbol's size, so libelf supplies that. */
#define PACKAGE "xenoprof" /* bfd.h insists on it */
#include <bfd.h>
#include <fcntl.h>
#include <unistd.h>

#include "symbols/debug_file.h"
#include "symbols/elf.h"
#include "symbols/enomem.h"
#include "symbols/go.h"
#include "symbols/libelf.h"
#include "symbols/plt.h"
#include "symbols/unpack.h"

static void ignore_message(const char *format, va_list arguments)
{
	(void)format;
	(void)arguments;
}

/*
 * bfd_check_format() crashes if it cannot allocate the table in which it saves its state (in binutils 2.40). It would
 * try this machine's own format first, and take that if it fitted. Asking that format directly needs no such table.
 */
static bool has_native_format(bfd *file)
{
	file->format = bfd_object;
	if (BFD_SEND_FMT(file, _bfd_check_format, (file)))
		return true;
	file->format = bfd_unknown;
	return false;
}

static bool has_any_format(bfd *file)
{
	return bfd_check_format(file, bfd_object);
}

static bfd *open_if(bool (*has_format)(bfd *file), const char *path, int fd)
{
	/* A duplicate shares its offset with the original, and libbfd takes that to be 0. */
	lseek(fd, 0, SEEK_SET);

	/* bfd_fdopenr() would take the descriptor's own mode, and write to a file in memory when it closes that. */
	bfd *file = XP_MARK_ENOMEM(bfd_fopen(path, NULL, "rb", fcntl(fd, F_DUPFD_CLOEXEC, 0)));

	if (file && !XP_MARK_ENOMEM(has_format(file))) {
		bfd_close(file);
		return NULL;
	}
	return file;
}

/* The descriptor stays the caller's. */
static bfd *open_bfd(const char *path, int fd)
{
	bfd_init();
	bfd_set_error_handler(ignore_message);

	bfd *file = open_if(has_native_format, path, fd);

	if (file || xp_out_of_memory())
		return file;
	return open_if(has_any_format, path, fd);
}

static bool add_sizes(Elf_Scn *section, struct xp_interner *sizes)
{
	Elf_Data *data = XP_MARK_ENOMEM(elf_getdata(section, NULL));
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		if (!symbol.st_size || GELF_ST_TYPE(symbol.st_info) == STT_TLS)
			continue;

		const uint32_t index = xp_intern(sizes, &symbol.st_value, sizeof(symbol.st_value));

		if (index == XP_NONE)
			return false;
		sizes->entries.items[index].value = MAX(sizes->entries.items[index].value, symbol.st_size);
	}
	return true;
}

/* Fill an interner whose keys are addresses, and whose values are the sizes of the largest symbols there. */
static bool read_sizes(int fd, struct xp_interner *sizes)
{
	Elf *elf = xp_elf_open(fd);
	GElf_Shdr header;
	bool ok = true;

	for (Elf_Scn *section = xp_elf_next_section(elf, NULL, &header); section && ok;
	     section = xp_elf_next_section(elf, section, &header))
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			ok = add_sizes(section, sizes);
	elf_end(elf);
	return ok;
}

static uint64_t size_at(const struct xp_interner *sizes, uint64_t address)
{
	const uint32_t index = xp_intern_find(sizes, &address, sizeof(address));

	return index < sizes->entries.count ? sizes->entries.items[index].value : 0;
}

static bool is_relocatable(const bfd *file)
{
	return !(bfd_get_file_flags(file) & (EXEC_P | DYNAMIC));
}

/* Even an empty table takes the room of the NULL that ends it. */
static bool is_stripped(bfd *file)
{
	return !(bfd_get_file_flags(file) & HAS_SYMS) || bfd_get_symtab_upper_bound(file) <= (long)sizeof(asymbol *);
}

/* A module's sections each begin at 0, so one table can hold only one of them: .text. */
static bool is_code(const asection *section)
{
	if (!(section->flags & SEC_CODE))
		return false;
	return !is_relocatable(section->owner) || !strcmp(section->name, ".text");
}

static enum xp_binding binding_of(const asymbol *symbol)
{
	/* Data among the code, or a label at the section's end. */
	if ((symbol->flags & BSF_OBJECT) || symbol->value >= bfd_section_size(symbol->section))
		return XP_BOUNDARY;
	if (symbol->flags & BSF_GLOBAL)
		return XP_GLOBAL;
	return symbol->flags & BSF_WEAK ? XP_WEAK : XP_LOCAL;
}

/* name is room to work in. */
static bool add_symbol(struct xp_symtab *table, const asymbol *symbol, const struct xp_interner *sizes,
		       struct xp_buffer *name)
{
	const uint64_t address = bfd_asymbol_value(symbol);

	/* That of Arm's Linux belongs to the section behind. */
	if (!strcmp(symbol->name, "_etext") && !is_relocatable(bfd_asymbol_bfd(symbol)))
		return xp_symtab_add(table, address, 0, XP_BOUNDARY, symbol->name, NULL);
	if (!is_code(symbol->section) || (symbol->flags & (BSF_SECTION_SYM | BSF_FILE)) || !*symbol->name)
		return true;

	/* Leave out the version in "memcpy@GLIBC_2.14". */
	name->size = 0;
	xp_put(name, symbol->name, strcspn(symbol->name, "@"));
	if (name->failed)
		return false;
	return xp_symtab_add(table, address, size_at(sizes, address), binding_of(symbol), xp_buffer_text(name), NULL);
}

/* Returns how many it has put into symbols, or -1. */
static long list_symbols(bfd *file, asymbol **symbols)
{
	if (is_stripped(file))
		return XP_MARK_ENOMEM(bfd_canonicalize_dynamic_symtab(file, symbols));
	return XP_MARK_ENOMEM(bfd_canonicalize_symtab(file, symbols));
}

/* Of a stripped file, those that it exports. False if out of memory. */
static bool add_symbols(struct xp_symtab *table, bfd *file, int fd)
{
	const long list_size =
		is_stripped(file) ? bfd_get_dynamic_symtab_upper_bound(file) : bfd_get_symtab_upper_bound(file);

	if (list_size <= 0)
		return true;

	asymbol **symbols = xp_alloc((size_t)list_size);
	struct xp_interner sizes = {0};
	struct xp_buffer name = {0};
	bool ok = false;

	if (!symbols || !read_sizes(fd, &sizes))
		goto out;

	const long count = list_symbols(file, symbols);

	for (long i = 0; i < count; i++)
		if (!add_symbol(table, symbols[i], &sizes, &name))
			goto out;
	ok = true;
out:
	xp_buffer_free(&name);
	xp_interner_free(&sizes);
	free(symbols);
	return ok;
}

/* Of another file that describes the same image. It takes the descriptor over. False if out of memory. */
static bool add_symbols_of(struct xp_symtab *table, const char *path, int fd)
{
	bfd *file = open_bfd(path, fd);
	bool ok = true;

	if (file) {
		if (!is_stripped(file))
			table->flags &= ~(unsigned int)XP_SYMTAB_STRIPPED;
		ok = add_symbols(table, file, fd);
		bfd_close(file);
	}
	close(fd);
	return ok;
}

static bool add_debug_symbols(struct xp_symtab *table, struct xp_sysroot *sysroot, int image)
{
	char path[PATH_MAX];
	const int fd = xp_open_debug_file(sysroot, table, image, path);

	if (fd < 0)
		return true;
	table->debug_path = xp_strdup(path);
	return add_symbols_of(table, path, fd);
}

/* MiniDebugInfo is a compressed ELF file, with the functions that the image does not export. */
static bool add_mini_debug_symbols(struct xp_symtab *table, Elf *elf)
{
	const struct xp_elf_bytes packed = xp_elf_section_bytes(elf, ".gnu_debugdata");
	char identity[XP_IDENTITY_SIZE];
	struct xp_buffer content = {0};
	int fd = -1;

	if (packed.size && xp_unpack(packed.data, packed.size, XP_MAX_MAP_SIZE, &content) && content.size)
		fd = xp_make_memory_file(&content, table->path, NULL);
	xp_buffer_free(&content);
	if (fd < 0)
		return true;
	xp_image_identity(fd, identity);
	if (xp_builds_differ(identity, table->identity)) {
		close(fd);
		return true;
	}
	return add_symbols_of(table, table->path, fd);
}

/* A debug file says only where the stubs are, so the image itself is looked for. */
static void add_stubs(struct xp_symtab *table, struct xp_sysroot *sysroot, Elf *elf)
{
	char path[PATH_MAX];
	GElf_Shdr header;

	if (!(table->flags & XP_SYMTAB_DEBUG_ONLY)) {
		xp_add_plt_stubs(table, elf);
		return;
	}

	const int fd =
		xp_elf_find_section(elf, ".plt", &header) ? xp_open_executable(sysroot, table->identity, path) : -1;

	if (fd < 0)
		return;

	Elf *image = xp_elf_open(fd);

	xp_add_plt_stubs(table, image);
	elf_end(image);
	close(fd);
}

/* What the file's own list lacks. A server is asked only while the table is stripped, so its turn comes late. */
static bool add_other_symbols(struct xp_symtab *table, struct xp_sysroot *sysroot, Elf *elf, int fd)
{
	if ((table->flags & XP_SYMTAB_STRIPPED) && !add_mini_debug_symbols(table, elf))
		return false;
	if (table->flags & XP_SYMTAB_STRIPPED)
		xp_add_go_functions(table, elf);
	if (!add_debug_symbols(table, sysroot, fd))
		return false;
	add_stubs(table, sysroot, elf);
	return true;
}

static bool add_code_range(struct xp_symtab *table, struct xp_code_range range)
{
	struct xp_code_range *slot = xp_push(&table->code);

	if (!slot)
		return false;
	*slot = range;
	return true;
}

/* A debug file's sections have no offsets. In their place go its segments, in whole pages as they are mapped. */
static bool use_code_segments(struct xp_symtab *table, int fd)
{
	Elf *elf = xp_elf_open(fd);
	GElf_Phdr segment;
	bool ok = true;

	table->code.count = 0;
	for (int index = 0; ok && xp_elf_next_segment(elf, PT_LOAD, &index, &segment);) {
		const uint64_t start = segment.p_vaddr & ~(XP_PAGE_SIZE - 1);
		const uint64_t end = roundup(segment.p_vaddr + segment.p_memsz, XP_PAGE_SIZE);

		if (segment.p_flags & PF_X)
			ok = add_code_range(table, (struct xp_code_range){.address = start, .size = end - start});
	}
	elf_end(elf);
	return ok;
}

static bool add_code_ranges(struct xp_symtab *table, const bfd *file, int fd)
{
	for (const asection *section = file->sections; section; section = section->next) {
		const struct xp_code_range range = {
			.offset = (uint64_t)section->filepos,
			.address = section->vma,
			.size = section->size,
		};

		if (!is_code(section))
			continue;
		if (!strcmp(section->name, ".text"))
			table->text_address = section->vma;
		if (!(section->flags & SEC_HAS_CONTENTS))
			table->flags |= XP_SYMTAB_DEBUG_ONLY;
		if (!add_code_range(table, range))
			return false;
		if (!xp_symtab_add(table, range.address + range.size, 0, XP_BOUNDARY, "", NULL))
			return false;
	}
	if (table->flags & XP_SYMTAB_DEBUG_ONLY)
		return use_code_segments(table, fd);
	return true;
}

/* False if out of memory. */
static bool fill_table(struct xp_symtab *table, struct xp_sysroot *sysroot, bfd *file, int fd)
{
	xp_image_identity(fd, table->identity);
	table->file_size = bfd_get_size(file);
	table->has_lines = xp_has_source_lines(fd);
	if (is_stripped(file))
		table->flags |= XP_SYMTAB_STRIPPED;
	if (is_relocatable(file))
		table->flags |= XP_SYMTAB_RELOCATABLE;
	if (!add_code_ranges(table, file, fd))
		return false;
	if (!add_symbols(table, file, fd))
		return false;

	Elf *elf = xp_elf_open(fd);
	const bool ok = add_other_symbols(table, sysroot, elf, fd);

	elf_end(elf);
	xp_symtab_finish(table);
	return ok && !xp_out_of_memory();
}

bool xp_symtab_read_elf(struct xp_symtab *table, struct xp_sysroot *sysroot, int fd, struct xp_error *error)
{
	bfd *file = open_bfd(table->path, fd);

	if (!file && xp_out_of_memory())
		return xp_no_memory(error);
	if (!file)
		return xp_fail(error, XP_ERROR_BAD_DATA, "%s is a cut or corrupt ELF file (%s); copy it again",
			       table->path, bfd_errmsg(bfd_get_error()));

	const bool ok = fill_table(table, sysroot, file, fd);

	bfd_close(file);
	if (!ok)
		return xp_no_memory(error);
	return true;
}

static bool append_section(bfd *file, const char *name, struct xp_buffer *content, uint64_t *address)
{
	asection *section = bfd_get_section_by_name(file, name);

	if (!section || !(section->flags & SEC_HAS_CONTENTS) || section->size > XP_MAX_MAP_SIZE)
		return false;
	if (!xp_buffer_reserve(content, section->size))
		return false;
	if (!XP_MARK_ENOMEM(bfd_get_section_contents(file, section, content->data + content->size, 0, section->size)))
		return false;
	content->size += section->size;
	*address = section->vma;
	return true;
}

bool xp_read_elf_section(int fd, const char *name, struct xp_buffer *content, uint64_t *address)
{
	bfd *file = open_bfd(name, fd);

	if (!file)
		return false;

	const bool is_found = append_section(file, name, content, address);

	bfd_close(file);
	return is_found;
}
