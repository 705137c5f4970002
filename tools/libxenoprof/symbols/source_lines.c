// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads line tables through libdw, which is never left to open a file itself. */
#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <setjmp.h>
#include <unistd.h>

#include "symbols/debug_file.h"
#include "symbols/enomem.h"
#include "symbols/inlined_calls.h"
#include "symbols/libelf.h"
#include "symbols/unpack.h"
#include "symbols/zstd_sections.h"

/* Addresses that belong to one compilation unit. */
struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

/* The DWARF of one file. */
struct xp_source_lines {
	Dwfl *session;
	Dwfl_Module *module;
	Dwarf *alt; /* the part that dwz has moved to another file, or NULL */
	int alt_fd;
	XP_VECTOR(struct unit_range) ranges;		  /* sorted */
	struct xp_interner indexed_units;		  /* by the addresses of their DIEs */
	XP_VECTOR(struct xp_inline_index) inline_indexes; /* as numbered by those */
	bool is_abandoned; /* libdw was left in the middle of a call, and may only be closed */
};

/*
 * When libdw cannot grow its pool of memory it calls a handler, which must not return. Its own one exits. Ours jumps
 * here, so this must be set before any call that reads units or lines.
 */
static _Thread_local jmp_buf libdw_escape;

static __attribute__((noreturn)) void escape_from_libdw(void)
{
	xp_mark_out_of_memory();
	longjmp(libdw_escape, 1);
}

static int find_no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
			      const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc, (void)found;
	return -1;
}

/*
 * libdw leaves out a section that it has no memory to decompress, and then overwrites errno. So for each one that lines
 * need and that is still compressed, try again. If that works, or runs out of memory too, the section was not at fault.
 */
static void mark_if_section_dropped(Dwarf *dwarf)
{
	static const char *const needed[] = {
		".debug_info", ".debug_abbrev", ".debug_line",	   ".debug_line_str",	 ".debug_str",
		".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_str_offsets",
	};
	bool is_seen[XP_COUNT(needed)] = {false};
	Elf *elf = dwarf_getelf(dwarf);
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return;
	for (Elf_Scn *section = xp_elf_next_section(elf, NULL, &header); section;
	     section = xp_elf_next_section(elf, section, &header)) {
		const char *name = elf_strptr(elf, names, header.sh_name);
		const size_t index = xp_find_name(needed, XP_COUNT(needed), name ? name : "");

		/* libdw uses only the first section of each name that is in no group. */
		if (index == XP_COUNT(needed) || is_seen[index] || (header.sh_flags & SHF_GROUP))
			continue;
		is_seen[index] = true;
		if ((header.sh_flags & SHF_COMPRESSED) && XP_MARK_ENOMEM(elf_compress(section, 0, 0)) > 0)
			xp_mark_out_of_memory();
	}
}

/* name is as the file at path gives it: absolute, or from that file's directory. */
static int open_alt_file(struct xp_sysroot *sysroot, const char *path, const char *name, const char *build_id)
{
	char alt_path[PATH_MAX];
	const int fd = xp_open_by_build_id(sysroot, build_id, alt_path);

	if (fd >= 0)
		return fd;

	const int directory_length = name[0] == '/' ? 0 : (int)(xp_basename(path) - path);

	snprintf(alt_path, sizeof(alt_path), "%.*s%s", directory_length, path, name);
	return xp_image_open(sysroot, alt_path, NULL);
}

/* False if the DWARF needs another file that is not to be had. */
static bool attach_alt_file(struct xp_source_lines *lines, struct xp_sysroot *sysroot, const char *path, Dwarf *dwarf)
{
	char wanted[XP_IDENTITY_SIZE];
	char found[XP_IDENTITY_SIZE];
	const char *name;
	const void *build_id;
	const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &build_id);

	if (!size)
		return true;
	if (size < 0 || size > XP_MAX_BUILD_ID_SIZE)
		return false;
	xp_format_hex(wanted, build_id, (size_t)size);
	lines->alt_fd = xp_expand_zstd_sections(open_alt_file(sysroot, path, name, wanted));
	if (lines->alt_fd < 0)
		return false;
	xp_image_identity(lines->alt_fd, found);
	if (strcmp(found, wanted) != 0)
		return false;
	lines->alt = XP_MARK_ENOMEM(dwarf_begin(lines->alt_fd, DWARF_C_READ));
	if (!lines->alt)
		return false;
	mark_if_section_dropped(lines->alt);
	dwarf_new_oom_handler(lines->alt, escape_from_libdw);
	dwarf_setalt(dwarf, lines->alt);
	return true;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct unit_range *a = left;
	const struct unit_range *b = right;

	return XP_ORDER(a->start, b->start);
}

static bool add_unit_ranges(struct xp_source_lines *lines, Dwarf_Die *unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0;;) {
		at = XP_MARK_ENOMEM(dwarf_ranges(unit, at, &base, &start, &end));
		if (at <= 0)
			return true;
		if (start == end)
			continue;

		struct unit_range *range = xp_push(&lines->ranges);

		if (!range)
			return false;
		*range = (struct unit_range){.start = start, .end = end, .unit = *unit};
	}
}

/* From the units themselves, since clang writes no .debug_aranges. False if there is no code. */
static bool index_units(struct xp_source_lines *lines, Dwarf *dwarf)
{
	Dwarf_CU *current = NULL;
	Dwarf_Die unit;

	if (setjmp(libdw_escape))
		return false;
	while (!XP_MARK_ENOMEM(dwarf_get_units(dwarf, current, &current, NULL, NULL, &unit, NULL))) {
		/* libdw hands over a unit whose table of abbreviations it could not allocate, and crashes on its use.
		 */
		if (xp_out_of_memory())
			return false;
		if (!add_unit_ranges(lines, &unit))
			return false;
	}
	xp_sort(&lines->ranges, compare_ranges);
	return lines->ranges.count > 0;
}

/* Through libdwfl, which applies a module's relocations. */
static Dwarf *open_dwarf(struct xp_source_lines *lines, const struct xp_sysroot *sysroot, const char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = find_no_debug_file,
		.section_address = dwfl_offline_section_address,
	};
	Dwarf_Addr bias;

	lines->session = XP_MARK_ENOMEM(dwfl_begin(&callbacks));
	if (!lines->session)
		return NULL;

	const int fd = xp_expand_zstd_sections(xp_image_open_unpacked(sysroot, path, NULL));

	if (fd < 0)
		return NULL;

	/* It takes the descriptor over, but only on success. */
	lines->module = XP_MARK_ENOMEM(dwfl_report_offline(lines->session, path, path, fd));
	if (!lines->module) {
		close(fd);
		return NULL;
	}
	if (dwfl_report_end(lines->session, NULL, NULL))
		return NULL;
	return XP_MARK_ENOMEM(dwfl_module_getdwarf(lines->module, &bias));
}

static bool load(struct xp_source_lines *lines, struct xp_sysroot *sysroot, const char *path)
{
	Dwarf *dwarf = open_dwarf(lines, sysroot, path);

	if (!dwarf)
		return false;
	mark_if_section_dropped(dwarf);
	if (xp_out_of_memory())
		return false;
	dwarf_new_oom_handler(dwarf, escape_from_libdw);
	if (!attach_alt_file(lines, sysroot, path, dwarf))
		return false;
	if (!index_units(lines, dwarf))
		return false;
	return !xp_out_of_memory();
}

struct xp_source_lines *xp_source_lines_open(struct xp_sysroot *sysroot, const char *path)
{
	struct xp_source_lines *lines = xp_alloc(sizeof(*lines));

	if (!lines)
		return NULL;
	lines->alt_fd = -1;
	if (!load(lines, sysroot, path)) {
		xp_source_lines_close(lines);
		return NULL;
	}
	return lines;
}

static int compare_address_with_range(const void *key, const void *item)
{
	const uint64_t *address = key;
	const struct unit_range *range = item;

	if (*address < range->start)
		return -1;
	return *address < range->end ? 0 : 1;
}

/* NULL if there is none, or libdw can no longer be used. */
static Dwarf_Die *unit_at(const struct xp_source_lines *lines, uint64_t linked)
{
	struct unit_range *range =
		bsearch(&linked, lines->ranges.items, lines->ranges.count, sizeof(*range), compare_address_with_range);

	if (lines->is_abandoned)
		xp_mark_out_of_memory();
	return range && !lines->is_abandoned ? &range->unit : NULL;
}

static struct xp_source_line find_line(const struct xp_source_lines *lines, uint64_t linked)
{
	Dwarf_Die *unit = unit_at(lines, linked);
	Dwarf_Line *found = unit ? XP_MARK_ENOMEM(dwarf_getsrc_die(unit, linked)) : NULL;
	int line;

	if (!found || dwarf_lineno(found, &line) || line <= 0)
		return (struct xp_source_line){0};
	return (struct xp_source_line){.file = dwarf_linesrc(found, NULL, NULL), .line = (unsigned int)line};
}

struct xp_source_line xp_find_source_line(struct xp_source_lines *lines, uint64_t linked)
{
	if (!setjmp(libdw_escape))
		return find_line(lines, linked);
	lines->is_abandoned = true;
	return (struct xp_source_line){0};
}

static const char *find_directory(const struct xp_source_lines *lines, uint64_t linked)
{
	Dwarf_Attribute directory;

	return dwarf_formstring(dwarf_attr(unit_at(lines, linked), DW_AT_comp_dir, &directory));
}

const char *xp_source_directory(struct xp_source_lines *lines, uint64_t linked)
{
	if (!setjmp(libdw_escape))
		return find_directory(lines, linked);
	lines->is_abandoned = true;
	return NULL;
}

static unsigned int find_calls(struct xp_source_lines *lines, uint64_t linked, struct xp_inlined_call *calls,
			       unsigned int most)
{
	Dwarf_Die *unit = unit_at(lines, linked);
	const uint32_t number = unit ? xp_intern(&lines->indexed_units, &unit->addr, sizeof(unit->addr)) : XP_NONE;

	if (number == XP_NONE)
		return 0;
	if (number >= lines->inline_indexes.count) {
		if (!xp_resize(&lines->inline_indexes, number + 1))
			return 0;
		xp_index_inlined_calls(&lines->inline_indexes.items[number], unit);
	}
	return xp_find_inlined_calls(&lines->inline_indexes.items[number], unit, linked, calls, most);
}

unsigned int xp_inlined_calls(struct xp_source_lines *lines, uint64_t linked, struct xp_inlined_call *calls,
			      unsigned int most)
{
	if (!setjmp(libdw_escape))
		return find_calls(lines, linked, calls, most);
	lines->is_abandoned = true;
	return 0;
}

bool xp_source_lines_place(struct xp_source_lines *lines, const char *function, uint64_t *linked)
{
	const int count = XP_MARK_ENOMEM(dwfl_module_getsymtab(lines->module));
	unsigned int nr_matches = 0;

	for (int i = 0; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *name =
			XP_MARK_ENOMEM(dwfl_module_getsym_info(lines->module, i, &symbol, &address, NULL, NULL, NULL));

		if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && !strcmp(name, function)) {
			*linked = address;
			nr_matches++;
		}
	}
	return nr_matches == 1;
}

void xp_source_lines_close(struct xp_source_lines *lines)
{
	if (!lines)
		return;
	dwfl_end(lines->session);
	dwarf_end(lines->alt);
	if (lines->alt_fd >= 0)
		close(lines->alt_fd);
	xp_each (index, &lines->inline_indexes)
		xp_inline_index_free(index);
	free(lines->inline_indexes.items);
	xp_interner_free(&lines->indexed_units);
	free(lines->ranges.items);
	free(lines);
}
