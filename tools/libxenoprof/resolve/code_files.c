// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the file that has an image's code. Its names may have come from a list, a debug file or the recording. */
#include <unistd.h>

#include "resolve/private.h"

/* A boot image of Xen's has its code where it is loaded, which is this far from where it is linked. */
static uint64_t slide_of_xen(const struct xp_resolver *resolver, const struct xp_image *xen, int fd)
{
	const uint64_t first = xen->symtab && xen->symtab->symbols.count ? xen->symtab->symbols.items[0].start : 0;
	const uint64_t area = resolver->arch->xen_area_size;

	return area && xp_is_elf32(fd) ? first - first % area : 0;
}

/* A running kernel's addresses are matched with a file's through its symbols. */
static bool fits_kernel(struct xp_image *kernel, const char *path, struct xp_image_code *code)
{
	code->symtab = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, kernel->sysroot, path, NULL);
	if (!code->symtab || !xp_is_same_kernel(code->symtab, kernel->symtab))
		return false;
	code->slide = kernel->symtab->entry_hvm - code->symtab->entry_hvm;
	return true;
}

static const char *wanted_identity(const struct xp_resolver *resolver, const struct xp_image *image)
{
	if (image->symtab && *image->symtab->identity)
		return image->symtab->identity;
	if (image == &resolver->xen)
		return resolver->host->xen_build_id;
	return image->kept.count ? image->kept.items[0]->identity : "";
}

static bool fits(const struct xp_resolver *resolver, struct xp_image *image, const char *path,
		 struct xp_image_code *code)
{
	const struct xp_symtab *used = image->symtab;
	char identity[XP_IDENTITY_SIZE];

	if (!xp_has_code(code->fd))
		return false;
	if (used && used->kind == XP_SYMTAB_KERNEL_LIVE)
		return fits_kernel(image, path, code);
	xp_image_identity(code->fd, identity);

	/* A file that has no build-id is known by its time, which the unpacked copy of one does not have. */
	const bool has_given_names =
		used && (used == image->given || used == image->loaded) && !strcmp(path, used->path);

	if (!has_given_names && strcmp(identity, wanted_identity(resolver, image)) != 0)
		return false;
	if (image == &resolver->xen)
		code->slide = slide_of_xen(resolver, image, code->fd);
	/* For the names of the functions that it calls. */
	if (!used || (used->flags & XP_SYMTAB_PARTIAL))
		code->symtab = xp_symtab_load(used ? used->kind : XP_SYMTAB_PROGRAM, image->sysroot, path, NULL);
	return true;
}

void xp_image_code_free(struct xp_image_code *code)
{
	if (code->path)
		close(code->fd);
	xp_symtab_free(code->symtab);
	free(code->path);
}

static bool try_path(const struct xp_resolver *resolver, struct xp_image *image, const char *path)
{
	struct xp_image_code code = {.looked_up = true, .fd = xp_image_open_unpacked(image->sysroot, path, NULL)};

	if (code.fd < 0)
		return false;
	if (fits(resolver, image, path, &code))
		code.path = xp_strdup(path);
	if (!code.path) {
		close(code.fd);
		xp_image_code_free(&code);
		return false;
	}
	image->code = code;
	return true;
}

/* It takes over what a search has given. */
static bool try_found(const struct xp_resolver *resolver, struct xp_image *image, int fd, const char *path)
{
	if (fd < 0)
		return false;
	close(fd);
	return try_path(resolver, image, path);
}

static void look_up(const struct xp_resolver *resolver, struct xp_image *image)
{
	const struct xp_symtab *used = image->symtab;
	const char *identity = wanted_identity(resolver, image);
	char path[PATH_MAX];

	if (image->given && try_path(resolver, image, image->given->path))
		return;
	if (used && used != image->given && try_path(resolver, image, used->path))
		return;
	if (used && xp_is_booted(used) &&
	    try_found(resolver, image, xp_open_boot_image(image->sysroot, identity, XP_BOOT_CODE, path), path))
		return;
	try_found(resolver, image, xp_open_executable(image->sysroot, identity, path), path);
}

const struct xp_image_code *xp_look_up_code(const struct xp_resolver *resolver, struct xp_image *image)
{
	if (!image->code.looked_up)
		look_up(resolver, image);
	image->code.looked_up = true;
	return image->code.path ? &image->code : NULL;
}

static void look_up_file(const struct xp_resolver *resolver, struct xp_image *image, unsigned int layer)
{
	const char *identity = wanted_identity(resolver, image);
	const struct xp_image_code *code = xp_look_up_code(resolver, image);

	image->has_file = true;
	image->file.build_id = xp_is_build_id(identity) ? identity : NULL;
	if (!code)
		return;
	image->file.path = xp_image_real_path(image->sysroot, code->path);
	/* Xen's slide is only to a boot image, which no other tool reads. */
	image->file.slide = layer == XENOPROF_MODE_KERNEL ? code->slide : 0;
}

void xp_resolve_file(struct xp_resolver *resolver, struct xp_image *image, struct xp_resolved_frame *frame)
{
	pthread_mutex_lock(&resolver->lock);
	if (!image->has_file)
		look_up_file(resolver, image, frame->layer);
	pthread_mutex_unlock(&resolver->lock);
	frame->file = &image->file;
}
