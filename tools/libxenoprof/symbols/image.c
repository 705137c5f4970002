// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells what an image is, and reads it accordingly. */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/symbols.h"

void xp_image_identity(int fd, char identity[XP_IDENTITY_SIZE])
{
	Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	const void *build_id = NULL;
	const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &build_id) : 0;
	struct stat status = {0};

	if (size > 0 && size < XP_IDENTITY_SIZE / 2) {
		xp_format_hex(identity, build_id, (size_t)size);
	} else {
		fstat(fd, &status);
		snprintf(identity, XP_IDENTITY_SIZE, "@%jd-%jd", (intmax_t)status.st_size, (intmax_t)status.st_mtime);
	}
	elf_end(elf);
}

void xp_identity_in_notes(const uint8_t *notes, size_t size, char identity[XP_IDENTITY_SIZE])
{
	*identity = 0;
	for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
		const uint64_t name_size = xp_load(notes + at, 4), id_size = xp_load(notes + at + 4, 4),
			       type = xp_load(notes + at + 8, 4);
		const uint64_t name = at + sizeof(Elf64_Nhdr), id = name + roundup(name_size, 4);

		if (id + id_size <= size && type == NT_GNU_BUILD_ID && name_size == sizeof("GNU") &&
		    !memcmp(notes + name, "GNU", name_size) && id_size < XP_IDENTITY_SIZE / 2)
			xp_format_hex(identity, notes + id, id_size);
		at = id + roundup(id_size, 4);
	}
}

static bool read_text(struct xp_symtab *table, int fd, struct xp_error *error)
{
	struct xp_buffer text = {0};
	bool ok = false;

	if (!xp_put_file(&text, fd, XP_MAX_MAP_SIZE))
		xp_set_error(error, XP_ERROR_TODO, "cannot read %s: %s", table->path, strerror(errno));
	else if (!text.size)
		xp_set_error(error, XP_ERROR_TODO,
			     "%s is empty. To copy /proc/kallsyms use cat, since the file claims a size of 0.",
			     table->path);
	else if (!xp_decode_text(&text))
		xp_set_error(error, XP_ERROR_TODO,
			     "%s is not an ELF file or a list of symbols. Give vmlinux, vmlinuz, xen-syms, System.map "
			     "or a copy of /proc/kallsyms.",
			     table->path);
	else
		ok = xp_symtab_read_map(table, xp_buffer_text(&text), XP_MAP_CORE | XP_MAP_MODULES, error);
	xp_buffer_free(&text);
	return ok;
}

static bool add_to_table(void *table, const struct xp_listed_symbol *symbol)
{
	return xp_symtab_add_listed(table, symbol);
}

/* A stripped Linux still has the list that it shows in /proc/kallsyms. */
static void read_built_in_symbols(struct xp_symtab *table, int fd)
{
	struct xp_buffer rodata = {0};
	uint64_t address;

	if (xp_read_elf_section(fd, ".rodata", &rodata, &address) &&
	    !xp_decode_kallsyms(rodata.data, rodata.size, add_to_table, table))
		table->symbols.count = 0;
	xp_symtab_finish(table);
	xp_buffer_free(&rodata);
}

static bool read_any(struct xp_symtab *table, struct xp_sysroot *root, int fd, struct xp_error *error)
{
	char magic[SELFMAG];
	const bool elf = pread(fd, magic, sizeof(magic), 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);

	if (table->kind == XP_SYMTAB_PROGRAM)
		return elf ? xp_symtab_read_elf(table, root, fd, error)
			   : xp_fail(error, XP_ERROR_TODO, "%s is not an ELF file", table->path);
	if (!(elf ? xp_symtab_read_elf(table, root, fd, error) : read_text(table, fd, error)))
		return false;
	if (elf && !table->symbols.count)
		read_built_in_symbols(table, fd);
	return table->symbols.count || (table->flags & XP_SYMTAB_RELOCATABLE) ||
	       xp_fail(error, XP_ERROR_TODO,
		       "%s names no function. Give a file that is not stripped, its debug file, or %s.", table->path,
		       table->kind == XP_SYMTAB_XEN ? "xen-syms.map" : "a System.map");
}

struct xp_symtab *xp_symtab_load(enum xp_symtab_kind kind, struct xp_sysroot *root, const char *path,
				 struct xp_error *error)
{
	const int fd = xp_image_open_unpacked(root, path, error);

	if (fd < 0)
		return NULL;

	struct xp_symtab *table = xp_symtab_new(kind, path);
	const bool ok = table ? read_any(table, root, fd, error) : xp_no_memory(error);

	close(fd);
	if (ok)
		return table;
	xp_symtab_free(table);
	return NULL;
}

bool xp_split_image_option(enum xp_option which, const char *option, char domain[256], const char **path,
			   struct xp_error *error)
{
	const char *equals = strchr(option, '=');

	if (!equals || equals == option || equals - option > 255 || !equals[1])
		return xp_fail_option(error, which,
				      which == XP_OPTION_GUEST_ROOTS
					      ? "'%s' is not DOMAIN=DIR; for example, %s 1=/mnt/guest"
					      : "'%s' is not DOMAIN=FILE; for example, %s 1=vmlinux",
				      option, xp_option_name(which));
	snprintf(domain, 256, "%.*s", (int)(equals - option), option);
	*path = equals + 1;
	return true;
}
