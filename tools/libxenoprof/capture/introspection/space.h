/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A guest's memory, read-only, through its own page tables. All that it holds is hostile. */
#ifndef XP_SPACE_H
#define XP_SPACE_H

#include "base/base.h"

#define XP_MAX_BATCH 256

/* Frames are numbered as in the guest's page tables. count is at most XP_MAX_BATCH. */
struct xp_frame_source {
	void (*read)(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable);
	void *context;
};

/* space.c: keeps a copy of each page that it has read, until told to forget. */
struct xp_space {
	struct xp_frame_source source;
	struct xp_interner frames; /* the value is 1 + an offset in pages, or 0 if it cannot be read */
	struct xp_buffer pages;
	size_t budget; /* pages that may still be read */
	bool has_kernel_half;
	uint64_t kernel_half[256];
};

void xp_space_forget(struct xp_space *space, size_t budget);
/* From now on, take the upper half of every address space from this root, which may then be freed. */
bool xp_space_keep_kernel_half(struct xp_space *space, uint64_t root);
bool xp_space_translate(struct xp_space *space, uint64_t root, uint64_t address, uint64_t *physical);
bool xp_space_read(struct xp_space *space, uint64_t root, uint64_t address, void *out, size_t size);
/* Append a large range of the kernel's half, with zeros for what cannot be read. Returns whether all could. */
bool xp_space_append(struct xp_space *space, uint64_t address, size_t size, struct xp_buffer *out);
void xp_space_free(struct xp_space *space);

/* memory.c: the frames of Xen's domains. Neither way of reading pauses one. */
struct xp_guest_memory;

struct xp_domain_frames {
	struct xp_guest_memory *memory;
	uint16_t domain;
};

/* For Xen's libraries, which would otherwise print. */
struct xentoollog_logger *xp_silent_xen_log(void);
struct xp_guest_memory *xp_guest_memory_open(struct xp_error *error);
/* Frame sources, whose context is a struct xp_domain_frames. The second keeps its mappings until a flush. */
void xp_read_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable);
void xp_read_mapped_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable);
void xp_guest_memory_flush(struct xp_guest_memory *memory);
void xp_guest_memory_close(struct xp_guest_memory *memory);

#endif
