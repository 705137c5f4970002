// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the binaries of sample files, and names the addresses in them. */
#include <sys/stat.h>
#include <unistd.h>

#include "oprofile/legacy/images.h"
#include "symbols/image.h"

/* Where OProfile filed kernel samples when it was given no kernel. There is no such file. */
#define NO_VMLINUX "/no-vmlinux"

/* Look below the directories of opreport -p. A module can be found in no other way, since it has only a name. */
static struct xp_symtab *search_image_paths(const struct xp_legacy_images *images, const char *name)
{
	struct xp_symtab *symtab = NULL;
	struct xp_list directories;
	char found[PATH_MAX];

	xp_list_split(&directories, images->options->image_paths);
	xp_each (directory, &directories.words) {
		if (!xp_search_tree(images->sysroot, *directory, name, found))
			continue;
		symtab = xp_symtab_load(XP_SYMTAB_PROGRAM, images->sysroot, found, NULL);
		if (symtab)
			break;
	}
	xp_list_free(&directories);
	return symtab;
}

/* Sample files have no build-ids, so the time is all that can tell one build from another. */
static bool has_other_mtime(const struct xp_sysroot *sysroot, const char *path, uint64_t mtime)
{
	const int fd = xp_image_open(sysroot, path, NULL);
	struct stat status;

	if (fd < 0)
		return false;

	const bool differs = fstat(fd, &status) == 0 && (uint64_t)status.st_mtime != mtime;

	close(fd);
	return differs;
}

static struct xp_symtab *load_symbols(const struct xp_legacy_images *images, const char *path, uint64_t mtime)
{
	const struct xp_notifier *notifier = &images->query->notifier;
	struct xp_symtab *symtab = xp_symtab_load(XP_SYMTAB_PROGRAM, images->sysroot, path, NULL);

	if (!symtab)
		symtab = search_image_paths(images, xp_basename(path));

	if (!symtab && strcmp(path, NO_VMLINUX) != 0)
		xp_notifyf(notifier, XP_NOTICE(PROGRAM_UNREADABLE, .subject = path),
			   "%s could not be found, so its functions have no names. To say where it is, "
			   "use opreport's -p or --root, or --symfs.",
			   path);
	if (symtab && mtime && has_other_mtime(images->sysroot, symtab->path, mtime))
		xp_notifyf(notifier, XP_NOTICE(PROGRAM_UNVERIFIED, .subject = path),
			   "The names in %s are unverified: its time of change is not the one in the sample file.",
			   path);
	return symtab;
}

static bool needs_symbols(const struct xp_query *query)
{
	const unsigned int needy = XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_LINE) | XP_KEY_BIT(XP_KEY_ADDRESS) |
				   XP_KEY_BIT(XP_KEY_STACK);

	return (query->keys | xp_filter_keys(query->filter)) & needy;
}

/* A sample file calls Xen a kernel, so only the name tells them apart: xen-syms, or domainN-xen. */
static bool is_name_of_xen(const char *name)
{
	return strstr(name, "xen-syms") || (strstr(name, "domain") && strstr(name, "-xen"));
}

struct xp_legacy_image *xp_legacy_image(struct xp_legacy_images *images, const char *path, uint64_t mtime)
{
	const uint32_t index = xp_intern(&images->paths, path, strlen(path));

	if (index == XP_NONE)
		return NULL;
	if (index < images->items.count)
		return &images->items.items[index];

	struct xp_legacy_image *image = xp_push(&images->items);
	const bool is_anonymous = path[0] != '/';

	if (!image)
		return NULL;
	image->name = xp_name_image(&images->profile->strings, &images->query->naming, path);
	image->is_xen = is_name_of_xen(xp_profile_string(images->profile, image->name));
	if (!is_anonymous && needs_symbols(images->query))
		image->symtab = load_symbols(images, path, mtime);
	return image;
}

/* The function at a key, or NULL. A kernel's keys count from its code's start; a program's are file offsets. */
static const struct xp_symbol *find_symbol(const struct xp_symtab *symtab, bool is_kernel, uint64_t key,
					   uint64_t *linked)
{
	if (!symtab)
		return NULL;
	if (is_kernel)
		*linked = symtab->text_address + key;
	else if (!xp_symtab_address_of(symtab, 0, 0, key, linked))
		return NULL;
	return xp_symtab_before(symtab, *linked);
}

struct xp_frame xp_legacy_frame(struct xp_legacy_images *images, const struct xp_legacy_image *image, bool is_kernel,
				uint64_t key, struct xp_place *place)
{
	struct xp_frame frame = {.image = image->name, .layer = XENOPROF_MODE_USER};
	struct xp_place found = {.address = key};
	uint64_t linked;
	const struct xp_symbol *symbol = find_symbol(image->symtab, is_kernel, key, &linked);

	if (is_kernel)
		frame.layer = image->is_xen ? XENOPROF_MODE_XEN : XENOPROF_MODE_KERNEL;
	if (symbol) {
		frame.symbol = xp_name_symbol(&images->profile->strings, &images->query->naming,
					      xp_symtab_string(image->symtab, symbol->name));
		found = (struct xp_place){.address = linked, .function = symbol->start};
	}
	if (place)
		*place = found;
	return frame;
}

/* NULL if it has none. */
static struct xp_source_lines *lines_of(const struct xp_legacy_images *images, struct xp_legacy_image *image)
{
	const struct xp_symtab *symtab = image->symtab;

	if (symtab && !image->has_sought_lines) {
		image->lines =
			xp_source_lines_open(images->sysroot, symtab->debug_path ? symtab->debug_path : symtab->path);
		image->has_sought_lines = true;
	}
	return image->lines;
}

uint32_t xp_legacy_line(struct xp_legacy_images *images, struct xp_legacy_image *image, uint64_t linked)
{
	if (!lines_of(images, image))
		return 0;
	return xp_name_line(&images->profile->strings, &images->query->naming,
			    xp_find_source_line(image->lines, linked));
}

/* Its instance is the number of the image. */
static void load_code(const struct xp_sampled_code *sampled, struct xp_function_code *function)
{
	const struct xp_legacy_images *images = sampled->context;
	struct xp_legacy_image *image = &images->items.items[sampled->instance];
	const struct xp_symtab *symtab = image->symtab;
	const struct xp_symbol *symbol = xp_symtab_before(symtab, sampled->function);
	const int fd = xp_image_open_unpacked(images->sysroot, symtab->path, NULL);

	function->arch = &xp_arch_x86_64;
	function->path = symtab->path;
	function->lines = lines_of(images, image);
	function->lines_start = sampled->function;
	function->sysroot = images->sysroot;
	xp_function_code_add_symtab(function, symtab, 0);
	if (fd < 0)
		return;
	if (!(symtab->flags & XP_SYMTAB_RELOCATABLE))
		xp_read_code(&function->code, fd, symbol->start, symbol->end - symbol->start);
	else if (!xp_read_module_code(&function->code, fd, xp_symtab_string(symtab, symbol->name)))
		xp_code_bytes_free(&function->code);
	close(fd);
}

uint32_t xp_legacy_code(struct xp_legacy_images *images, struct xp_legacy_image *image, struct xp_frame frame,
			struct xp_place place)
{
	const struct xp_sampled_code sampled = {
		.frame = frame,
		.address = place.address,
		.function = place.function,
		.instance = (uint64_t)(image - images->items.items),
		.load = load_code,
		.context = images,
	};

	return images->query->hooks.code(images->query->hooks.code_context, &sampled);
}

bool xp_legacy_is_first_function(const struct xp_legacy_image *image, uint64_t key)
{
	uint64_t linked;
	const struct xp_symbol *symbol = find_symbol(image->symtab, true, key, &linked);

	return symbol && symbol->start == image->symtab->text_address;
}

void xp_legacy_images_free(struct xp_legacy_images *images)
{
	xp_each (image, &images->items) {
		xp_symtab_free(image->symtab);
		xp_source_lines_close(image->lines);
	}
	free(images->items.items);
	xp_interner_free(&images->paths);
	xp_sysroot_close(images->sysroot);
}
