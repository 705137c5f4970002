// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens images, and tells what they are. */
#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/symbols.h"

/* A recording can name any path, so a device is never opened and nothing may block. */
int xp_image_open(const char *path, struct xp_error *error)
{
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
		xp_set_error(error, "%s is not a regular file; give the symbol file itself", path);
		return -1;
	}

	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		xp_set_error(error, "cannot read %s: %s; check the path", path, strerror(errno));
	return fd;
}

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

static bool read_text(struct xp_table *table, int fd, struct xp_error *error)
{
	struct xp_buffer text = {0};
	bool ok = false;

	if (!xp_put_file(&text, fd, XP_MAX_MAP_SIZE))
		xp_set_error(error, "cannot read %s: %s", table->path, strerror(errno));
	else if (!text.size)
		xp_set_error(error, "%s is empty. To copy /proc/kallsyms use cat, since the file claims a size of 0.",
			     table->path);
	else if (!xp_decode_text(&text))
		xp_set_error(error,
			     "%s is not an ELF file or a list of symbols. A compressed kernel or xen.gz will not do: "
			     "give vmlinux, xen-syms, System.map or a copy of /proc/kallsyms.",
			     table->path);
	else
		ok = xp_table_read_map(table, xp_buffer_text(&text), XP_MAP_CORE | XP_MAP_MODULES, error);
	xp_buffer_free(&text);
	return ok;
}

static bool read_any(struct xp_table *table, int fd, struct xp_error *error)
{
	char magic[SELFMAG];
	const bool elf = pread(fd, magic, sizeof(magic), 0) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);

	if (table->kind == XP_TABLE_PROGRAM)
		return elf ? xp_table_read_elf(table, fd, error) : xp_fail(error, "%s is not an ELF file", table->path);
	if (!(elf ? xp_table_read_elf(table, fd, error) : read_text(table, fd, error)))
		return false;
	return table->symbols.count ||
	       xp_fail(error, "%s names no function. Give a file that is not stripped, or a System.map.", table->path);
}

struct xp_table *xp_table_load(enum xp_table_kind kind, const char *path, struct xp_error *error)
{
	const int fd = xp_image_open(path, error);

	if (fd < 0)
		return NULL;

	struct xp_table *table = xp_table_new(kind, path);
	const bool ok = table ? read_any(table, fd, error) : xp_no_memory(error);

	close(fd);
	if (ok)
		return table;
	xp_table_free(table);
	return NULL;
}

bool xp_split_image_option(const char *option, char domain[256], const char **path, struct xp_error *error)
{
	const char *equals = strchr(option, '=');

	if (!equals || equals == option || equals - option > 255 || !equals[1])
		return xp_fail(error, "'%s' is not DOMAIN=FILE; for example, --image 1=vmlinux", option);
	snprintf(domain, 256, "%.*s", (int)(equals - option), option);
	*path = equals + 1;
	return true;
}
