/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's program or library, of which only the pages that are needed, and that can be had, are in memory. */
#ifndef XP_CAPTURE_INTROSPECTION_SPARSE_IMAGE_H
#define XP_CAPTURE_INTROSPECTION_SPARSE_IMAGE_H

#include <gelf.h>

#include "capture/introspection/memory.h"
#include "symbols/symtab.h"
#include "unwind/cfi.h"

/* Where a file's pages come from; count is at most XP_MAX_BATCH. Those that cannot be read are zeros. */
struct xp_page_source {
	void (*read)(void *context, uint64_t first, size_t count, uint8_t *pages, bool *is_read);
	void *context;
};

/* Set the source, and leave the rest zero. */
struct xp_sparse_image {
	struct xp_page_source source;
	uint8_t *bytes; /* zeros where nothing has been read */
	size_t size;
	bool *has_page;
	size_t nr_pages; /* that it has */
	Elf *elf;	 /* NULL unless its headers are there */
};

/* Read its program headers. False if it is no ELF file, or they cannot be had. Close it in any case. */
bool xp_sparse_image_open(struct xp_sparse_image *image, uint64_t size);
/* Returns whether all of those bytes are there now. */
bool xp_sparse_image_load(struct xp_sparse_image *image, uint64_t offset, uint64_t size);
bool xp_sparse_image_has(const struct xp_sparse_image *image, uint64_t offset, uint64_t size);
/* False if it has no such section, or their headers cannot be had. */
bool xp_sparse_image_section(struct xp_sparse_image *image, const char *name, GElf_Shdr *header);
/* Where a link address lies in the file, and how much of its segment is left from there. */
bool xp_sparse_image_place(const struct xp_sparse_image *image, uint64_t address, uint64_t *offset, uint64_t *left);
/* "" if it has none. */
void xp_sparse_image_build_id(struct xp_sparse_image *image, char identity[XP_IDENTITY_SIZE]);
void xp_sparse_image_close(struct xp_sparse_image *image);

/* sparse_symbols.c. Fill in a new table, with its ranges of code, and finish it. */
void xp_sparse_image_symbols(struct xp_sparse_image *image, struct xp_symtab *table);
/* sparse_frames.c. NULL if it has none that can be had. Close them before the image. */
struct xp_cfi_file *xp_sparse_image_tables(struct xp_sparse_image *image);
/* From its instructions, if all of those can be had. Returns the offset in the file that the sizes' starts are from. */
uint64_t xp_sparse_image_frame_sizes(struct xp_sparse_image *image, const struct xp_arch *arch,
				     struct xp_frame_sizes *sizes);

#endif
