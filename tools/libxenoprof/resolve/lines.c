// SPDX-License-Identifier: GPL-2.0-or-later
/* Source lines and inlined functions. Recordings keep neither, so a file of the same build is found again. */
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
	if (!file || !(file->has_lines || file->debug_path) || !is_same_build(file, image->symtab))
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

/* It takes over what a search has given. */
static bool try_found(struct xp_image *image, int fd, const char *path)
{
	if (fd < 0)
		return false;
	close(fd);
	return try_path(image, path);
}

/* To unpack a kernel and read its symbols takes a while, and most have no DWARF. */
static bool is_plain_with_lines(const struct xp_image *image)
{
	const int fd = xp_image_open(image->sysroot, image->symtab->path, NULL);

	if (fd < 0)
		return false;

	const bool has_lines = xp_has_source_lines(fd);

	close(fd);
	return has_lines;
}

static void look_up(struct xp_image *image, bool is_thorough)
{
	char path[PATH_MAX];

	if (try_file(image, image->given) || try_file(image, image->loaded))
		return;
	if (!image->loaded && (is_thorough || is_plain_with_lines(image)) && try_path(image, image->symtab->path))
		return;

	const char *identity = image->symtab->identity;

	if (xp_is_booted(image->symtab) &&
	    try_found(image, xp_open_boot_image(image->sysroot, identity, XP_BOOT_LINES, path), path))
		return;
	try_found(image, xp_open_by_build_id(image->sysroot, identity, path), path);
}

void xp_look_up_lines(struct xp_image *image, bool may_download)
{
	struct xp_image_lines *lines = &image->lines;
	const bool has_tried = may_download ? lines->asked_servers : lines->looked_up;

	if (has_tried || lines->table || !image->symtab)
		return;
	lines->looked_up = true;
	lines->asked_servers = may_download;

	const bool was_offline = xp_search_is_offline();

	xp_search_set_offline(was_offline || !may_download);
	look_up(image, may_download);
	xp_search_set_offline(was_offline);
}

/* From the module's file, if the user has given it. */
static struct xp_source_lines *lines_of_module(struct xp_resolver *resolver, uint16_t domain, const char *module)
{
	const struct xp_overrides *overrides = resolver->overrides;
	const struct xp_override *given = xp_given_module(overrides, resolver->host, domain, module);

	if (!given)
		return NULL;

	struct xp_image_lines *lines = &resolver->module_lines[given - overrides->kernels.items];

	if (lines->looked_up)
		return lines->table;
	lines->looked_up = true;
	lines->table = xp_source_lines_open(overrides->sysroot, dwarf_path(given->symtab));
	if (lines->table)
		xp_notify(&resolver->notifier, XP_NOTICE(LINES_UNVERIFIED, .subject = given->symtab->path));
	return lines->table;
}

struct xp_function_lines xp_find_function_lines(struct xp_resolver *resolver, struct xp_image *image, uint16_t domain,
						const struct xp_resolved_frame *frame, bool needs_lines)
{
	struct xp_function_lines lines = {0};

	if (image) {
		xp_look_up_lines(image, needs_lines);
		lines.table = image->lines.table;
		lines.start = frame->function - image->lines.slide;
	} else {
		lines.table = lines_of_module(resolver, domain, frame->image);
		if (lines.table && !xp_source_lines_place(lines.table, frame->symbol, &lines.start))
			return (struct xp_function_lines){0};
	}
	if (lines.table || !needs_lines || (image && image->lines.told_missing))
		return lines;
	if (image)
		image->lines.told_missing = true;
	xp_notify(&resolver->notifier, XP_NOTICE(LINES_MISSING, .subject = frame->image));
	return lines;
}

/* The line of the address is the innermost function's. Each of the others is at its call of the one before. */
static void add_inlined_frames(struct xp_source_lines *table, uint64_t address, bool with_lines,
			       struct xp_resolved_frames *frames)
{
	const struct xp_resolved_frame real = frames->items[0];
	struct xp_inlined_call calls[XP_MAX_INLINE_FRAMES - 1];
	const unsigned int nr_calls = xp_inlined_calls(table, address, calls, XP_COUNT(calls));

	for (unsigned int i = 0; i <= nr_calls; i++) {
		struct xp_resolved_frame *frame = &frames->items[i];

		*frame = real;
		frame->inline_depth = nr_calls - i;
		if (i < nr_calls)
			frame->symbol = calls[i].name;
		if (i && with_lines)
			frame->source = calls[i - 1].from;
	}
	frames->count = nr_calls + 1;
}

void xp_resolve_source(struct xp_resolver *resolver, struct xp_image *image, const struct xp_resolve_request *request,
		       struct xp_resolved_frames *frames)
{
	struct xp_resolved_frame *frame = &frames->items[0];
	const struct xp_function_lines lines =
		xp_find_function_lines(resolver, image, request->site->domain, frame, request->with_lines);
	const uint64_t address = lines.start + (frame->address - frame->function);

	if (!lines.table)
		return;
	if (request->with_lines) {
		frame->source = xp_find_source_line(lines.table, address);
		frame->function_source = xp_find_source_line(lines.table, lines.start);
	}
	if (request->with_files)
		frame->source_directory = xp_source_directory(lines.table, address);
	if (request->with_inlines)
		add_inlined_frames(lines.table, address, request->with_lines, frames);
}

void xp_image_lines_free(struct xp_image_lines *lines)
{
	xp_source_lines_close(lines->table);
	free(lines->path);
}
