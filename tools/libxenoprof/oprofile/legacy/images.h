/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The binaries that sample files name, and their functions. As in OProfile, a function reaches to the next. */
#ifndef XP_OPROFILE_LEGACY_IMAGES_H
#define XP_OPROFILE_LEGACY_IMAGES_H

#include "oprofile/input.h"
#include "symbols/source_lines.h"
#include "symbols/symtab.h"

/* One binary. */
struct xp_legacy_image {
	uint32_t name;		       /* among the profile's strings */
	bool is_xen;		       /* going by that name */
	struct xp_symtab *symtab;      /* NULL if it was not found, or if no names were asked for */
	struct xp_source_lines *lines; /* read when they are first needed; may stay NULL */
	bool has_sought_lines;
};

/* The binaries that have been named so far. Set the first four fields, and leave the rest zero. */
struct xp_legacy_images {
	struct xp_profile *profile;
	const struct xp_query *query;
	const struct xp_legacy_options *options;
	struct xp_sysroot *sysroot; /* which it owns */
	struct xp_interner paths;   /* numbered as the items */
	XP_VECTOR(struct xp_legacy_image) items;
};

/* mtime is the one in its sample file, or 0. Valid until the next call. After NULL, for lack of memory, free them. */
struct xp_legacy_image *xp_legacy_image(struct xp_legacy_images *images, const char *path, uint64_t mtime);
/* The function at a key of a sample file's. place, which may be NULL, gets its addresses. */
struct xp_frame xp_legacy_frame(struct xp_legacy_images *images, const struct xp_legacy_image *image, bool is_kernel,
				uint64_t key, struct xp_place *place);
/* The name of the source line at a link address, or 0. */
uint32_t xp_legacy_line(struct xp_legacy_images *images, struct xp_legacy_image *image, uint64_t linked);
/* The value of XP_KEY_CODE, from the query's hook, for a frame that has a symbol. */
uint32_t xp_legacy_code(struct xp_legacy_images *images, struct xp_legacy_image *image, struct xp_frame frame,
			struct xp_place place);
/* Whether a kernel's key lies in the function at the very start of its code. */
bool xp_legacy_is_first_function(const struct xp_legacy_image *image, uint64_t key);
void xp_legacy_images_free(struct xp_legacy_images *images);

#endif
