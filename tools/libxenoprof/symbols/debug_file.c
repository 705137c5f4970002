// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the separate debug file of an image, by its build-id or its debuglink. */
#include <elfutils/libdwelf.h>
#include <fnmatch.h>
#include <unistd.h>
#include <zlib.h>

#include "symbols/debug_file.h"
#include "symbols/enomem.h"
#include "symbols/libelf.h"
#include "symbols/search.h"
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

bool xp_has_source_lines(int fd)
{
	return debug_level_of(fd) == HAS_LINES;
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

/* A search for the files of one build, and the best so far. */
struct candidates {
	const char *build_id;
	bool needs_code; /* so a debug file will not do */
	int fd;		 /* or -1 */
	enum debug_level level;
	bool is_outside; /* of the sysroot */
	char path[PATH_MAX];
};

static bool is_settled(const struct candidates *best)
{
	return best->fd >= 0 && (best->needs_code || best->level == HAS_LINES);
}

static bool has_content(int fd, const char *section)
{
	Elf *elf = xp_elf_open(fd);
	GElf_Shdr header;
	const bool is_found = xp_elf_find_section(elf, section, &header) && header.sh_type != SHT_NOBITS;

	elf_end(elf);
	return is_found;
}

/* Returns whether the file is of that build. */
static bool consider(struct candidates *best, const struct xp_sysroot *sysroot, const char *path)
{
	const int fd = open_if_same(sysroot, path, best->build_id, 0);

	if (fd < 0)
		return false;

	const enum debug_level level = debug_level_of(fd);

	if ((best->fd >= 0 && level <= best->level) || (best->needs_code && !has_content(fd, ".text"))) {
		close(fd);
		return true;
	}
	if (best->fd >= 0)
		close(best->fd);
	best->fd = fd;
	best->level = level;
	best->is_outside = !sysroot;
	snprintf(best->path, sizeof(best->path), "%s", path);
	return true;
}

static void look_in_tree(struct candidates *best, const struct xp_sysroot *sysroot, const char *directory,
			 const char *suffix)
{
	char path[PATH_MAX];
	const int length = snprintf(path, sizeof(path), "%s/.build-id/%.*s/%s%s", directory, DIRECTORY_DIGITS,
				    best->build_id, best->build_id + DIRECTORY_DIGITS, suffix);

	if (length < PATH_MAX && !is_settled(best))
		consider(best, sysroot, path);
}

/* With no suffix it is a link to the image itself, as Fedora's packages have. */
static void look_in_system(struct candidates *best, const struct xp_sysroot *sysroot)
{
	look_in_tree(best, sysroot, DEBUG_DIRECTORY, ".debug");
	look_in_tree(best, sysroot, DEBUG_DIRECTORY, "");
	look_in_tree(best, sysroot, "/usr/lib", "");
}

/* A flat directory may hold both the stripped image and its debug file. */
static void look_at_top(struct candidates *best, struct xp_sysroot *sysroot)
{
	look_in_tree(best, sysroot, "", ".debug");
	look_in_tree(best, sysroot, "", "");
	for (size_t skip = 0; !is_settled(best); skip++) {
		const char *path = xp_sysroot_find(sysroot, best->build_id, skip);

		if (!path)
			break;
		consider(best, sysroot, path);
	}
}

static void look_in_perf_cache(struct candidates *best)
{
	const char *home = secure_getenv("HOME");
	char cache[PATH_MAX];

	if (!home || snprintf(cache, sizeof(cache), "%s/.debug", home) >= PATH_MAX)
		return;
	look_in_tree(best, NULL, cache, "/debug");
	look_in_tree(best, NULL, cache, "/elf");
}

static void look_locally(struct candidates *best, struct xp_sysroot *sysroot)
{
	look_in_system(best, sysroot);
	if (sysroot)
		look_at_top(best, sysroot);
	if (!xp_may_search_machine())
		return;
	if (sysroot)
		look_in_system(best, NULL);
	look_in_perf_cache(best);
}

static void ask_servers(struct candidates *best, enum xp_download what)
{
	char *path = is_settled(best) ? NULL : xp_search_servers(best->build_id, what);

	if (path && !consider(best, NULL, path))
		xp_reject_download(path);
	free(path);
}

/* A recording may hold any text, and this goes into paths and URLs. */
static bool is_sound_build_id(const char *text)
{
	const size_t length = strlen(text);

	return length > DIRECTORY_DIGITS && length % 2 == 0 && strspn(text, "0123456789abcdef") == length;
}

static int take_best(const struct candidates *best, char found[PATH_MAX])
{
	if (best->fd < 0)
		return -1;
	if (best->is_outside)
		xp_admit_file(best->path);
	memcpy(found, best->path, PATH_MAX);
	return best->fd;
}

int xp_open_by_build_id(struct xp_sysroot *sysroot, const char *build_id, char found[PATH_MAX])
{
	struct candidates best = {.build_id = build_id, .fd = -1};

	if (!is_sound_build_id(build_id))
		return -1;
	look_locally(&best, sysroot);
	ask_servers(&best, XP_DOWNLOAD_DEBUG_FILE);
	if (best.fd < 0)
		ask_servers(&best, XP_DOWNLOAD_EXECUTABLE);
	return take_best(&best, found);
}

int xp_open_executable(struct xp_sysroot *sysroot, const char *build_id, char found[PATH_MAX])
{
	struct candidates best = {.build_id = build_id, .needs_code = true, .fd = -1};

	if (!is_sound_build_id(build_id))
		return -1;
	look_locally(&best, sysroot);
	ask_servers(&best, XP_DOWNLOAD_EXECUTABLE);
	return take_best(&best, found);
}

static void look_in_folder(struct candidates *best, const struct xp_sysroot *sysroot, const char *folder)
{
	struct xp_paths names = {0};
	char path[PATH_MAX];

	xp_sysroot_list(sysroot, folder, &names);
	xp_each (name, &names.names) {
		const bool may_be_image = !fnmatch("xen*", *name, 0) || !fnmatch("vmlinu[xz]*", *name, 0);

		if (may_be_image && !is_settled(best) && xp_join_path(path, folder, *name, NULL))
			consider(best, sysroot, path);
	}
	xp_paths_free(&names);
}

/* The images in /boot are compressed, and have no DWARF. */
static void look_in_boot(struct candidates *best, const struct xp_sysroot *sysroot)
{
	look_in_folder(best, sysroot, DEBUG_DIRECTORY "/boot");
	if (best->needs_code)
		look_in_folder(best, sysroot, "/boot");
}

int xp_open_boot_image(struct xp_sysroot *sysroot, const char *build_id, enum xp_boot_need need, char found[PATH_MAX])
{
	struct candidates best = {.build_id = build_id, .needs_code = need == XP_BOOT_CODE, .fd = -1};

	if (!is_sound_build_id(build_id))
		return -1;
	look_in_boot(&best, sysroot);
	if (sysroot && xp_may_search_machine())
		look_in_boot(&best, NULL);
	return take_best(&best, found);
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

/* Even a stripped one has a list of its functions. */
static bool is_linux(int image)
{
	return has_content(image, "__ksymtab");
}

/* Drop the best if it has no more to offer than the image. Returns whether one is left. */
static bool keep_if_above(struct candidates *best, enum debug_level own_level)
{
	if (best->fd >= 0 && best->level <= own_level) {
		close(best->fd);
		best->fd = -1;
	}
	return best->fd >= 0;
}

int xp_open_debug_file(struct xp_sysroot *sysroot, const struct xp_symtab *table, int image, char found[PATH_MAX])
{
	const enum debug_level own_level = debug_level_of(image);
	const bool has_build_id = is_sound_build_id(table->identity);
	struct candidates best = {.build_id = table->identity, .fd = -1};

	if (own_level == HAS_LINES)
		return -1;
	if (has_build_id)
		look_locally(&best, sysroot);

	/* This machine's caches may have only a copy with symbols, where the debuglink leads to lines. */
	if (keep_if_above(&best, own_level) && best.level == HAS_LINES)
		return take_best(&best, found);

	const int linked = open_by_debuglink(sysroot, table, image, found);

	if (linked >= 0 && !keep_if_above(&best, debug_level_of(linked)))
		return linked;
	if (linked >= 0)
		close(linked);

	/* Debug files are large, so none is fetched for an image that has its names. Lines are asked for apart. */
	if (best.fd < 0 && has_build_id && (table->flags & XP_SYMTAB_STRIPPED) && !is_linux(image))
		ask_servers(&best, XP_DOWNLOAD_DEBUG_FILE);
	keep_if_above(&best, own_level);
	return take_best(&best, found);
}
