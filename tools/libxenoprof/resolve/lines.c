// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines. Recordings keep none, so each image's file is found again, and must be of the same build. */
#include <unistd.h>

#include "resolve/resolver.h"

static bool try_file(struct xp_image *image, const struct xp_symtab *file)
{
	const struct xp_symtab *table = image->table;
	const bool same = table->kind == XP_SYMTAB_KERNEL_LIVE
				  ? xp_is_same_kernel(file, table)
				  : *table->identity && !strcmp(file->identity, table->identity);
	const char *path = file->debug_path ? file->debug_path : file->path;

	if (!same || !*file->identity || !(image->lines = xp_source_lines_open(image->root, path)))
		return false;
	image->lines_path = strdup(path);
	image->lines_slide = table->entry_hvm - file->entry_hvm;
	return true;
}

static bool try_path(struct xp_image *image, const char *path)
{
	struct xp_error unused;
	struct xp_symtab *file = xp_symtab_load(XP_SYMTAB_PROGRAM, image->root, path, &unused);
	const bool ok = file && try_file(image, file);

	xp_symtab_free(file);
	return ok;
}

void xp_look_up_lines(struct xp_image *image)
{
	const struct xp_symtab *table = image->table;
	char found[PATH_MAX];

	if (image->lines_looked_up || !table)
		return;
	image->lines_looked_up = true;
	if ((image->given && try_file(image, image->given)) ||
	    (image->owned ? try_file(image, image->owned) : try_path(image, table->path)))
		return;

	const int fd = xp_open_by_build_id(image->root, table->identity, found);

	if (fd >= 0) {
		close(fd);
		try_path(image, found);
	}
}

static struct xp_source_lines *lines_of_module(struct xp_resolver *resolver)
{
	const struct xp_overrides *overrides = resolver->overrides;

	for (size_t i = 0; i < overrides->kernels.count; i++) {
		const struct xp_symtab *file = overrides->kernels.items[i].table;
		struct xp_module_lines *module = &resolver->module_lines[i];

		if (!xp_is_module_file(file->path, resolver->last.module) ||
		    !xp_override_applies(&overrides->kernels.items[i], resolver->host, resolver->last.domain))
			continue;
		if (!module->looked_up && (module->lines = xp_source_lines_open(
						   overrides->root, file->debug_path ? file->debug_path : file->path)))
			xp_profile_notice(
				resolver->profile,
				"The lines from %s are unverified: they are right if it is of the very build that ran.",
				file->path);
		module->looked_up = true;
		return module->lines;
	}
	return NULL;
}

uint32_t xp_line_name(struct xp_profile *profile, const struct xp_query *query, struct xp_source_lines *lines,
		      uint64_t linked)
{
	char text[PATH_MAX + 16];
	int line;
	const char *path = lines ? xp_source_line(lines, linked, &line) : NULL;

	if (!path)
		return 0;
	snprintf(text, sizeof(text), "%s:%d", query->full_paths ? path : xp_basename(path), line);
	return xp_profile_intern(profile, text);
}

uint32_t xp_resolved_line(struct xp_resolver *resolver, bool of_function)
{
	const struct xp_place *place = &resolver->last.place;
	struct xp_image *image = resolver->last.image;
	struct xp_source_lines *lines = NULL;
	uint64_t linked = of_function ? place->function : place->address, start;

	if (!place->function)
		return 0;
	if (resolver->last.module) {
		lines = lines_of_module(resolver);
		if (lines && !xp_source_lines_place(lines, resolver->last.function, &start))
			return 0;
		linked += lines ? start - place->function : 0;
	} else if (image && image->table) {
		xp_look_up_lines(image);
		lines = image->lines;
		linked -= image->lines_slide;
	} else {
		return 0;
	}
	if (!lines)
		xp_profile_notice(resolver->profile,
				  "%s has no source lines. Give its file with debug information (--xen, --image), or "
				  "install that.",
				  resolver->last.module ? resolver->last.module
							: xp_profile_string(resolver->profile, image->name));
	return xp_line_name(resolver->profile, resolver->query, lines, linked);
}
