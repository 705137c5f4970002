/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's virtual memory, read through its own page tables. All that it holds is hostile. */
#ifndef XP_CAPTURE_INTROSPECTION_SPACE_H
#define XP_CAPTURE_INTROSPECTION_SPACE_H

#include "arch/arch.h"
#include "capture/introspection/memory.h"

/* Where a guest's pages come from. Frames are numbered as in its page tables, and count is at most XP_MAX_BATCH. */
struct xp_frame_source {
	void (*read)(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable);
	void *context;
};

/* A reader of a guest's address spaces. It keeps a copy of each page that it has read, until told to forget. */
struct xp_space {
	const struct xp_arch *arch; /* one that has a page walk; NULL for x86-64 */
	struct xp_frame_source source;
	struct xp_interner frames; /* the value is 1 + the copy's offset in pages, or 0 if the frame cannot be read */
	struct xp_buffer pages;
	size_t budget; /* pages that may still be read */
	bool has_kernel_table;
	uint8_t kernel_table[XP_PAGE_SIZE]; /* a top-level table, for the kernel's addresses */
};

/* Drop the copies, and allow this many more pages to be read. */
void xp_space_forget(struct xp_space *space, size_t budget);
/* From now on, translate the kernel's addresses by a copy of this top-level table, which the guest may then free. */
bool xp_space_keep_kernel_half(struct xp_space *space, uint64_t page_table);
/* For the physical addresses of two top-level tables. */
bool xp_space_maps_same_program(struct xp_space *space, uint64_t page_table, uint64_t other);
bool xp_space_is_kernel_address(const struct xp_space *space, uint64_t address);
/* page_table is the physical address of a top-level table. With a kept half, kernel addresses need none. */
bool xp_space_translate(struct xp_space *space, uint64_t page_table, uint64_t address, uint64_t *physical);
bool xp_space_read(struct xp_space *space, uint64_t page_table, uint64_t address, void *out, size_t size);
/* Read from the kernel's half, which must have been kept. */
bool xp_space_read_kernel(struct xp_space *space, uint64_t address, void *out, size_t size);
/* Append a large range of the kernel's half, with zeros for what cannot be read. Returns whether all could. */
bool xp_space_append(struct xp_space *space, uint64_t address, size_t size, struct xp_buffer *out);
/* Read at most XP_MAX_BATCH pages of the kernel's half at once, past the cache. Those that cannot be read are zeros. */
void xp_space_read_pages(struct xp_space *space, const uint64_t *addresses, size_t count, uint8_t *pages,
			 bool *is_read);
void xp_space_free(struct xp_space *space);

#endif
