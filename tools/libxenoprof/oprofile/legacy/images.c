// SPDX-License-Identifier: GPL-2.0-or-later
/* The binaries that sample files name. As in OProfile, a symbol reaches to the next one. */
#include <sys/stat.h>
#include <unistd.h>

#include "oprofile/legacy/legacy.h"
#include "resolve/resolver.h"

/* A module is known only by its name. */
static struct xp_symtab *search(const struct xp_legacy_images *images, const char *path)
{
	struct xp_symtab *table = NULL;
	struct xp_list directories;
	struct xp_error unused;
	char found[PATH_MAX];

	xp_list_split(&directories, images->options->image_paths);
	xp_each (directory, &directories.words)
		if (!table && xp_search_tree(images->root, *directory, xp_basename(path), found))
			table = xp_symtab_load(XP_SYMTAB_PROGRAM, images->root, found, &unused);
	xp_list_free(&directories);
	return table;
}

static void look_up(const struct xp_legacy_images *images, struct xp_legacy_image *image, const char *path,
		    uint64_t mtime)
{
	struct xp_error unused;
	struct stat status;

	image->looked_up = true;
	image->name = xp_name_image(&images->profile->strings, &images->query->naming, path);
	if (path[0] != '/' ||
	    !(images->query->keys & (XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_LINE) | XP_KEY_BIT(XP_KEY_STACK))))
		return;
	image->table = xp_symtab_load(XP_SYMTAB_PROGRAM, images->root, path, &unused);
	if (!image->table)
		image->table = search(images, path);
	if (!image->table) {
		if (strcmp(path, "/no-vmlinux") != 0)
			xp_notifyf(&images->query->notifier, XP_NOTICE(PROGRAM_UNREADABLE, .subject = path),
				   "%s could not be found, so its functions have no names. To say where it is, "
				   "use opreport's -p or --root, or --symfs.",
				   path);
		return;
	}

	const int fd = xp_image_open(images->root, image->table->path, &unused);

	if (fd >= 0 && mtime && !fstat(fd, &status) && (uint64_t)status.st_mtime != mtime)
		xp_notifyf(&images->query->notifier, XP_NOTICE(PROGRAM_UNVERIFIED, .subject = path),
			   "The names in %s are unverified: its time of change is not the one in the sample file.",
			   path);
	if (fd >= 0)
		close(fd);
}

struct xp_legacy_image *xp_legacy_image(struct xp_legacy_images *images, const char *path, uint64_t mtime)
{
	const uint32_t index = xp_intern(&images->paths, path, strlen(path));

	if (index == XP_NONE || (index == images->items.count && !xp_push(&images->items)))
		return NULL;
	if (!images->items.items[index].looked_up)
		look_up(images, &images->items.items[index], path, mtime);
	return &images->items.items[index];
}

struct xp_frame xp_legacy_frame(struct xp_legacy_images *images, const struct xp_legacy_image *image, bool is_kernel,
				uint64_t key, struct xp_place *place)
{
	const struct xp_symtab *table = image->table;
	const char *path = xp_profile_string(images->profile, image->name);
	const bool is_xen = is_kernel && (strstr(path, "xen-syms") || (strstr(path, "domain") && strstr(path, "-xen")));
	struct xp_frame frame = {.image = image->name,
				 .layer = is_xen      ? XENOPROF_MODE_XEN
					  : is_kernel ? XENOPROF_MODE_KERNEL
						      : XENOPROF_MODE_USER};
	uint64_t linked = table ? table->text_address + key : key;
	const struct xp_symbol *symbol = table && (is_kernel || xp_symtab_address_of(table, 0, 0, key, &linked))
						 ? xp_symtab_before(table, linked)
						 : NULL;

	*place = (struct xp_place){symbol ? linked : key, symbol ? symbol->start : 0, 0};
	if (symbol)
		frame.symbol = xp_name_symbol(&images->profile->strings, &images->query->naming,
					      xp_symtab_string(table, symbol->name));
	return frame;
}

uint32_t xp_legacy_line(struct xp_legacy_images *images, struct xp_legacy_image *image, uint64_t linked)
{
	if (image->table && !image->lines_looked_up)
		image->lines = xp_source_lines_open(images->root, image->table->debug_path ? image->table->debug_path
											   : image->table->path);
	image->lines_looked_up = true;
	if (!image->lines)
		return 0;
	return xp_name_line(&images->profile->strings, &images->query->naming,
			    xp_find_source_line(image->lines, linked));
}

void xp_legacy_images_free(struct xp_legacy_images *images)
{
	xp_each (image, &images->items) {
		xp_symtab_free(image->table);
		xp_source_lines_close(image->lines);
	}
	free(images->items.items);
	xp_interner_free(&images->paths);
	xp_sysroot_close(images->root);
}
