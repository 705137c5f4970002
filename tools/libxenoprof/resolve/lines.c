// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines. Recordings keep none, so each image's file is found again, and must be of the same build. */
#include <unistd.h>

#include "resolve/private.h"

static const char *dwarf_path(const struct xp_symtab *file)
{
	return file->debug_path ? file->debug_path : file->path;
}

static bool is_same_build(const struct xp_symtab *file, const struct xp_symtab *used)
{
	if (!*file->identity)
		return false;
	if (used->kind == XP_SYMTAB_KERNEL_LIVE)
		return xp_is_same_kernel(file, used);
	return !strcmp(file->identity, used->identity);
}

static bool try_file(struct xp_image *image, const struct xp_symtab *file)
{
	if (!file || !is_same_build(file, image->symtab))
		return false;
	image->lines.table = xp_source_lines_open(image->sysroot, dwarf_path(file));
	if (!image->lines.table)
		return false;
	image->lines.path = xp_strdup(dwarf_path(file));
	image->lines.slide = image->symtab->entry_hvm - file->entry_hvm;
	return true;
}

static bool try_path(struct xp_image *image, const char *path)
{
	struct xp_symtab *file = xp_symtab_load(XP_SYMTAB_PROGRAM, image->sysroot, path, NULL);
	const bool found = try_file(image, file);

	xp_symtab_free(file);
	return found;
}

void xp_look_up_lines(struct xp_image *image)
{
	char path[PATH_MAX];

	if (image->lines.looked_up || !image->symtab)
		return;
	image->lines.looked_up = true;
	if (try_file(image, image->given))
		return;
	if (image->loaded ? try_file(image, image->loaded) : try_path(image, image->symtab->path))
		return;

	const int fd = xp_open_by_build_id(image->sysroot, image->symtab->identity, path);

	if (fd >= 0) {
		close(fd);
		try_path(image, path);
	}
}

/* From the module's file, if the user has given it. */
static struct xp_source_lines *lines_of_module(struct xp_resolver *resolver, uint16_t domain, const char *module)
{
	const struct xp_overrides *overrides = resolver->overrides;

	for (size_t i = 0; i < overrides->kernels.count; i++) {
		const struct xp_override *override = &overrides->kernels.items[i];
		struct xp_image_lines *lines = &resolver->module_lines[i];

		if (!xp_is_module_file(override->symtab->path, module) ||
		    !xp_override_applies(override, resolver->host, domain))
			continue;
		if (lines->looked_up)
			return lines->table;

		lines->looked_up = true;
		lines->table = xp_source_lines_open(overrides->sysroot, dwarf_path(override->symtab));
		if (lines->table)
			xp_notify(&resolver->notifier, XP_NOTICE(LINES_UNVERIFIED, .subject = override->symtab->path));
		return lines->table;
	}
	return NULL;
}

struct xp_source_line xp_find_source_line(struct xp_source_lines *lines, uint64_t linked)
{
	int line = 0;
	const char *file = xp_source_line(lines, linked, &line);

	return (struct xp_source_line){.file = file, .line = file ? (unsigned int)line : 0};
}

void xp_resolve_lines(struct xp_resolver *resolver, struct xp_image *image, uint16_t domain,
		      struct xp_resolved_frame *frame)
{
	struct xp_source_lines *lines;
	uint64_t start; /* of the function, among the lines */

	if (image) {
		xp_look_up_lines(image);
		lines = image->lines.table;
		start = frame->function - image->lines.slide;
	} else {
		lines = lines_of_module(resolver, domain, frame->image);
		if (lines && !xp_source_lines_place(lines, frame->symbol, &start))
			return;
	}
	if (!lines) {
		xp_notify(&resolver->notifier, XP_NOTICE(LINES_MISSING, .subject = frame->image));
		return;
	}
	frame->source = xp_find_source_line(lines, start + (frame->address - frame->function));
	frame->function_source = xp_find_source_line(lines, start);
}

void xp_image_lines_free(struct xp_image_lines *lines)
{
	xp_source_lines_close(lines->table);
	free(lines->path);
}
