// SPDX-License-Identifier: GPL-2.0-or-later
/* Tells what an image is, and reads it accordingly. */
#include <elf.h>
#include <unistd.h>

#include "base/whole_file.h"
#include "symbols/elf.h"
#include "symbols/image.h"
#include "symbols/kallsyms.h"
#include "symbols/unpack.h"

/* An Image does not say where it is linked. Any such place will do, since the slide makes up for it. */
#define ARM64_IMAGE_ADDRESS UINT64_C(0xffff800080000000)

enum { ARM64_MAGIC_AT = 56 };

static bool add_to_table(void *table, const struct xp_listed_symbol *symbol)
{
	return xp_symtab_add_listed(table, symbol);
}

static bool has_magic(int fd, off_t place, const char *magic)
{
	char found[SELFMAG];

	return pread(fd, found, sizeof(found), place) == sizeof(found) && !memcmp(found, magic, sizeof(found));
}

static bool is_elf(int fd)
{
	return has_magic(fd, 0, ELFMAG);
}

/* The vmlinuz of arm64: the kernel as it lies in memory. */
static bool is_arm64_image(int fd)
{
	return has_magic(fd, ARM64_MAGIC_AT, "ARMd");
}

static bool read_data(int fd, struct xp_buffer *data, uint64_t *address)
{
	if (is_elf(fd))
		return xp_read_elf_section(fd, ".rodata", data, address);
	*address = ARM64_IMAGE_ADDRESS;
	return xp_put_file(data, fd, XP_MAX_MAP_SIZE);
}

/* A stripped Linux still has the list that it shows in /proc/kallsyms. */
static bool read_built_in_symbols(struct xp_symtab *table, int fd, struct xp_error *error)
{
	enum xp_kallsyms_result result = XP_KALLSYMS_ABSENT;
	struct xp_buffer rodata = {0};
	uint64_t address;

	if (read_data(fd, &rodata, &address))
		result = xp_decode_kallsyms(rodata.data, rodata.size, address, add_to_table, table);
	if (result != XP_KALLSYMS_DECODED)
		table->symbols.count = 0;
	xp_symtab_finish(table);
	xp_buffer_free(&rodata);
	if (result == XP_KALLSYMS_UNKNOWN)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "the symbol list in %s has a layout that this xenoprof does not know. Give the kernel's "
			       "vmlinux or System.map.",
			       table->path);
	return true;
}

static bool read_program(struct xp_symtab *table, struct xp_sysroot *sysroot, int fd, struct xp_error *error)
{
	if (!is_elf(fd))
		return xp_fail(error, XP_ERROR_BAD_DATA, "%s is not an ELF file", table->path);
	return xp_symtab_read_elf(table, sysroot, fd, error);
}

/* Xen, a kernel or a module. Unlike a program, it may be a list, and it must name something. */
static bool read_kernel(struct xp_symtab *table, struct xp_sysroot *sysroot, int fd, struct xp_error *error)
{
	if (is_elf(fd)) {
		if (!xp_symtab_read_elf(table, sysroot, fd, error))
			return false;
		if (!table->symbols.count && !read_built_in_symbols(table, fd, error))
			return false;
	} else if (is_arm64_image(fd)) {
		const struct xp_size_limit limit = {
			.size = XP_MAX_MAP_SIZE, .what = "an Arm Image", .advice = "Give its vmlinux or System.map."};

		if (!xp_check_file_size(fd, table->path, limit, error))
			return false;
		if (!read_built_in_symbols(table, fd, error))
			return false;
	} else if (!xp_symtab_read_map_file(table, fd, error)) {
		return false;
	}
	if (table->symbols.count || (table->flags & XP_SYMTAB_RELOCATABLE))
		return true;
	return xp_fail(error, XP_ERROR_BAD_DATA,
		       "%s names no function. Give a file that is not stripped, its debug file, or %s.", table->path,
		       table->kind == XP_SYMTAB_XEN ? "xen-syms.map" : "a System.map");
}

struct xp_symtab *xp_symtab_load(enum xp_symtab_kind kind, struct xp_sysroot *sysroot, const char *path,
				 struct xp_error *error)
{
	const int fd = xp_image_open_unpacked(sysroot, path, error);

	if (fd < 0)
		return NULL;

	struct xp_symtab *table = xp_symtab_new(kind, path);
	bool ok = false;

	if (table && kind == XP_SYMTAB_PROGRAM)
		ok = read_program(table, sysroot, fd, error);
	else if (table)
		ok = read_kernel(table, sysroot, fd, error);
	close(fd);

	/* A table that lacks some symbols would give their code to their neighbours. */
	if (xp_out_of_memory())
		ok = xp_no_memory(error);
	if (!ok) {
		xp_symtab_free(table);
		return NULL;
	}
	return table;
}

bool xp_split_image_option(enum xp_option which, const char *option, char domain[XP_OPTION_DOMAIN_SIZE],
			   const char **path, struct xp_error *error)
{
	const size_t length = strcspn(option, "=");

	if (length >= XP_OPTION_DOMAIN_SIZE && option[length])
		return xp_fail_option(
			error, which,
			"the list of domains in '%.40s...' is too long: the limit is %d bytes. Give %s several times.",
			option, XP_OPTION_DOMAIN_SIZE - 1, xp_option_name(which));
	if (!length || !option[length] || !option[length + 1]) {
		if (which == XP_OPTION_GUEST_ROOTS)
			return xp_fail_option(error, which, "'%s' is not DOMAIN=DIR; for example, %s 1=/mnt/guest",
					      option, xp_option_name(which));
		return xp_fail_option(error, which, "'%s' is not DOMAIN=FILE; for example, %s 1=vmlinux", option,
				      xp_option_name(which));
	}
	memcpy(domain, option, length);
	domain[length] = 0;
	*path = option + length + 1;
	return true;
}
