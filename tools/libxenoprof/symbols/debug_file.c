// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the separate debug file of an image, by its build-id or its debuglink. */
#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/symbols.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum { CRC_BLOCK = 65536 };

static uint32_t crc_of(int fd)
{
	uint8_t block[CRC_BLOCK];
	uLong crc = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, block, sizeof(block), at)) > 0; at += size)
		crc = crc32_z(crc, block, (size_t)size);
	return (uint32_t)crc;
}

/* 2 with line tables, 1 with only symbols, 0 with neither. */
static int worth_of(int fd)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	size_t names;
	int worth = 0;

	for (Elf_Scn *section = NULL;
	     elf && !elf_getshdrstrndx(elf, &names) && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;

		if (name)
			worth = MAX(worth, strstr(name, "debug_line") ? 2 : header.sh_type == SHT_SYMTAB);
	}
	elf_end(elf);
	return worth;
}

/* The CRC counts only where there is no build-id. */
static int open_if_same(const struct xp_sysroot *root, const char *path, const char *identity, uint32_t crc)
{
	char its[XP_IDENTITY_SIZE];
	struct xp_error unused;
	const int fd = xp_image_open_unpacked(root, path, &unused);

	if (fd < 0)
		return -1;
	xp_image_identity(fd, its);
	if (xp_is_build_id(identity) ? !strcmp(its, identity) : crc_of(fd) == crc)
		return fd;
	close(fd);
	return -1;
}

int xp_open_by_build_id(struct xp_sysroot *root, const char *build_id, char found[PATH_MAX])
{
	int best = -1;

	if (!xp_is_build_id(build_id) || strlen(build_id) < 3)
		return -1;
	for (int in_jail = 0; best < 0 && in_jail <= !!root; in_jail++) {
		snprintf(found, PATH_MAX, "%s/.build-id/%.2s/%s.debug", in_jail ? "" : DEBUG_DIRECTORY, build_id,
			 build_id + 2);
		best = open_if_same(root, found, build_id, 0);
	}

	/* A flat directory may hold both the stripped image and its debug file. */
	const char *name;

	for (size_t skip = 0; (best < 0 || worth_of(best) < 2) && (name = xp_sysroot_find(root, build_id, skip));
	     skip++) {
		const int fd = open_if_same(root, name, build_id, 0);
		const bool better = fd >= 0 && (best < 0 || worth_of(fd) > worth_of(best));
		const int loser = better ? best : fd;

		if (loser >= 0)
			close(loser);
		if (better) {
			best = fd;
			snprintf(found, PATH_MAX, "%s", name);
		}
	}
	return best;
}

static int open_by_link(const struct xp_sysroot *root, const struct xp_symtab *table, int image, char found[PATH_MAX])
{
	static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY "/", ""}};
	Elf *elf = elf_begin(image, ELF_C_READ, NULL);
	GElf_Word crc;
	const char *name = elf ? dwelf_elf_gnu_debuglink(elf, &crc) : NULL;
	const int directory = (int)(xp_basename(table->path) - table->path);
	int fd = -1;

	for (size_t i = 0; name && fd < 0 && i < XP_COUNT(places); i++)
		if (snprintf(found, PATH_MAX, "%s%.*s%s%s", places[i][0], directory, table->path, places[i][1], name) <
			    PATH_MAX &&
		    strcmp(found, table->path) != 0)
			fd = open_if_same(root, found, table->identity, crc);
	elf_end(elf);
	return fd;
}

int xp_open_debug_file(struct xp_sysroot *root, const struct xp_symtab *table, int image, char found[PATH_MAX])
{
	const int own = worth_of(image);
	int fd = own < 2 ? xp_open_by_build_id(root, table->identity, found) : -1;

	if (fd >= 0 && worth_of(fd) <= own) {
		close(fd);
		fd = -1;
	}
	return fd < 0 && own < 2 ? open_by_link(root, table, image, found) : fd;
}
