// SPDX-License-Identifier: GPL-2.0-or-later
/* From an address to a file and line, through libdw, which is never left to open a file itself. */
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <unistd.h>

#include "symbols/symbols.h"

struct unit_range {
	uint64_t start, end;
	Dwarf_Die unit;
};

struct xp_source_lines {
	Dwfl *session;
	Dwfl_Module *module;
	Dwarf *shared; /* the part that dwz has moved to another file */
	int shared_fd;
	XP_VECTOR(struct unit_range) ranges;
};

static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
			const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)crc, (void)found;
	return -1;
}

static bool attach_shared_part(struct xp_source_lines *lines, struct xp_sysroot *root, const char *path, Dwarf *dwarf)
{
	char identity[XP_IDENTITY_SIZE], its[XP_IDENTITY_SIZE], place[PATH_MAX];
	struct xp_error unused;
	const char *name;
	const void *id;
	const ssize_t size = dwelf_dwarf_gnu_debugaltlink(dwarf, &name, &id);

	if (size <= 0 || size >= XP_IDENTITY_SIZE / 2)
		return !size;
	xp_format_hex(identity, id, (size_t)size);
	lines->shared_fd = xp_open_by_build_id(root, identity, place);
	if (lines->shared_fd < 0) {
		snprintf(place, sizeof(place), "%.*s%s", name[0] == '/' ? 0 : (int)(xp_basename(path) - path), path,
			 name);
		lines->shared_fd = xp_image_open(root, place, &unused);
	}
	if (lines->shared_fd < 0)
		return false;
	xp_image_identity(lines->shared_fd, its);
	lines->shared = strcmp(its, identity) != 0 ? NULL : dwarf_begin(lines->shared_fd, DWARF_C_READ);
	if (lines->shared)
		dwarf_setalt(dwarf, lines->shared);
	return lines->shared;
}

static int compare_ranges(const void *a, const void *b)
{
	return XP_ORDER(((const struct unit_range *)a)->start, ((const struct unit_range *)b)->start);
}

/* From the units themselves, since clang writes no .debug_aranges. */
static bool index_units(struct xp_source_lines *lines, Dwarf *dwarf)
{
	Dwarf_Die unit;

	for (Dwarf_CU *each = NULL; !dwarf_get_units(dwarf, each, &each, NULL, NULL, &unit, NULL);) {
		Dwarf_Addr base, start, end;

		for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;) {
			struct unit_range *range = xp_push(&lines->ranges);

			if (!range)
				return false;
			*range = (struct unit_range){start, end, unit};
			lines->ranges.count -= start == end;
		}
	}
	xp_sort(&lines->ranges, compare_ranges);
	return lines->ranges.count;
}

struct xp_source_lines *xp_source_lines_open(struct xp_sysroot *root, const char *path)
{
	static const Dwfl_Callbacks callbacks = {.find_debuginfo = find_nothing,
						 .section_address = dwfl_offline_section_address};
	struct xp_source_lines *lines = calloc(1, sizeof(*lines));
	struct xp_error unused;
	Dwarf_Addr bias;

	if (!lines)
		return NULL;
	lines->shared_fd = -1;
	lines->session = dwfl_begin(&callbacks);

	const int fd = lines->session ? xp_image_open_unpacked(root, path, &unused) : -1;

	/* It takes the descriptor over, but only on success. */
	if (fd >= 0 && !(lines->module = dwfl_report_offline(lines->session, path, path, fd)))
		close(fd);

	Dwarf *dwarf = lines->module && !dwfl_report_end(lines->session, NULL, NULL)
			       ? dwfl_module_getdwarf(lines->module, &bias)
			       : NULL;

	if (dwarf && attach_shared_part(lines, root, path, dwarf) && index_units(lines, dwarf))
		return lines;
	xp_source_lines_close(lines);
	return NULL;
}

static int locate(const void *address, const void *item)
{
	const struct unit_range *range = item;

	return *(const uint64_t *)address < range->start ? -1 : *(const uint64_t *)address >= range->end;
}

const char *xp_source_line(struct xp_source_lines *lines, uint64_t linked, int *line)
{
	struct unit_range *range = bsearch(&linked, lines->ranges.items, lines->ranges.count, sizeof(*range), locate);
	Dwarf_Line *found = range ? dwarf_getsrc_die(&range->unit, linked) : NULL;

	return found && !dwarf_lineno(found, line) && *line > 0 ? dwarf_linesrc(found, NULL, NULL) : NULL;
}

bool xp_source_lines_place(struct xp_source_lines *lines, const char *function, uint64_t *linked)
{
	const int count = dwfl_module_getsymtab(lines->module);
	unsigned int matches = 0;

	for (int i = 0; i < count; i++) {
		GElf_Sym symbol;
		GElf_Addr address;
		const char *name = dwfl_module_getsym_info(lines->module, i, &symbol, &address, NULL, NULL, NULL);

		if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && !strcmp(name, function)) {
			*linked = address;
			matches++;
		}
	}
	return matches == 1;
}

void xp_source_lines_close(struct xp_source_lines *lines)
{
	if (!lines)
		return;
	dwfl_end(lines->session);
	dwarf_end(lines->shared);
	if (lines->shared_fd >= 0)
		close(lines->shared_fd);
	free(lines->ranges.items);
	free(lines);
}
