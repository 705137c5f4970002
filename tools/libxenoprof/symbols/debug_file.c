// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the separate debug file of an image, by its build-id or its debuglink. */
#include <elfutils/libdwelf.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/debug_file.h"
#include "symbols/enomem.h"
#include "symbols/libelf.h"
#include "symbols/unpack.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum { CRC_BLOCK_SIZE = 65536 };
/* Under .build-id/, this many of a build-id's digits name the directory, and the rest the file. */
enum { DIRECTORY_DIGITS = 2 };

/* How much a file has to offer, from least to most. */
enum debug_level { HAS_NOTHING, HAS_SYMBOLS, HAS_LINES };

static uint32_t crc_of(int fd)
{
	uint8_t block[CRC_BLOCK_SIZE];
	uLong crc = 0;

	for (off_t at = 0;;) {
		const ssize_t size = pread(fd, block, sizeof(block), at);

		if (size <= 0)
			return (uint32_t)crc;
		crc = crc32_z(crc, block, (size_t)size);
		at += size;
	}
}

static enum debug_level debug_level_of_elf(Elf *elf)
{
	enum debug_level level = HAS_NOTHING;
	GElf_Shdr header;
	size_t names;

	if (XP_MARK_ENOMEM(elf_getshdrstrndx(elf, &names)))
		return HAS_NOTHING;
	for (Elf_Scn *section = xp_elf_next_section(elf, NULL, &header); section;
	     section = xp_elf_next_section(elf, section, &header)) {
		const char *name = XP_MARK_ENOMEM(elf_strptr(elf, names, header.sh_name));

		if (!name)
			continue;
		if (strstr(name, "debug_line"))
			return HAS_LINES;
		if (header.sh_type == SHT_SYMTAB)
			level = HAS_SYMBOLS;
	}
	return level;
}

static enum debug_level debug_level_of(int fd)
{
	Elf *elf = xp_elf_open(fd);
	const enum debug_level level = debug_level_of_elf(elf);

	elf_end(elf);
	return level;
}

/* Open a file if it is of that build. The CRC counts only where the identity is not a build-id. */
static int open_if_same(const struct xp_sysroot *sysroot, const char *path, const char *identity, uint32_t crc)
{
	const int fd = xp_image_open_unpacked(sysroot, path, NULL);
	char found[XP_IDENTITY_SIZE];

	if (fd < 0)
		return -1;
	xp_image_identity(fd, found);

	const bool is_same = xp_is_build_id(identity) ? !strcmp(found, identity) : crc_of(fd) == crc;

	if (!is_same) {
		close(fd);
		return -1;
	}
	return fd;
}

static int open_in_build_id_tree(const struct xp_sysroot *sysroot, const char *directory, const char *build_id,
				 char found[PATH_MAX])
{
	snprintf(found, PATH_MAX, "%s/.build-id/%.*s/%s.debug", directory, DIRECTORY_DIGITS, build_id,
		 build_id + DIRECTORY_DIGITS);
	return open_if_same(sysroot, found, build_id, 0);
}

int xp_open_by_build_id(struct xp_sysroot *sysroot, const char *build_id, char found[PATH_MAX])
{
	if (!xp_is_build_id(build_id) || strlen(build_id) <= DIRECTORY_DIGITS)
		return -1;

	int best = open_in_build_id_tree(sysroot, DEBUG_DIRECTORY, build_id, found);

	if (best < 0 && sysroot)
		best = open_in_build_id_tree(sysroot, "", build_id, found);

	/* A flat directory may hold both the stripped image and its debug file. */
	for (size_t skip = 0; best < 0 || debug_level_of(best) != HAS_LINES; skip++) {
		const char *path = xp_sysroot_find(sysroot, build_id, skip);

		if (!path)
			break;

		const int fd = open_if_same(sysroot, path, build_id, 0);

		if (fd < 0)
			continue;
		if (best >= 0 && debug_level_of(fd) <= debug_level_of(best)) {
			close(fd);
			continue;
		}
		if (best >= 0)
			close(best);
		best = fd;
		snprintf(found, PATH_MAX, "%s", path);
	}
	return best;
}

static int open_by_debuglink(const struct xp_sysroot *sysroot, const struct xp_symtab *table, int image,
			     char found[PATH_MAX])
{
	/* Where gdb looks: what goes before and after the image's directory. */
	static const struct {
		const char *before, *after;
	} places[] = {
		{.before = "", .after = ""},
		{.before = "", .after = ".debug/"},
		{.before = DEBUG_DIRECTORY "/", .after = ""},
	};
	const int directory_length = (int)(xp_basename(table->path) - table->path);
	Elf *elf = xp_elf_open(image);
	GElf_Word crc;
	const char *name = elf ? XP_MARK_ENOMEM(dwelf_elf_gnu_debuglink(elf, &crc)) : NULL;
	int fd = -1;

	for (size_t i = 0; name && fd < 0 && i < XP_COUNT(places); i++) {
		const int length = snprintf(found, PATH_MAX, "%s%.*s%s%s", places[i].before, directory_length,
					    table->path, places[i].after, name);

		if (length < PATH_MAX && strcmp(found, table->path) != 0)
			fd = open_if_same(sysroot, found, table->identity, crc);
	}
	elf_end(elf);
	return fd;
}

int xp_open_debug_file(struct xp_sysroot *sysroot, const struct xp_symtab *table, int image, char found[PATH_MAX])
{
	const enum debug_level own_level = debug_level_of(image);

	if (own_level == HAS_LINES)
		return -1;

	const int fd = xp_open_by_build_id(sysroot, table->identity, found);

	if (fd >= 0) {
		if (debug_level_of(fd) > own_level)
			return fd;
		close(fd);
	}
	return open_by_debuglink(sysroot, table, image, found);
}
