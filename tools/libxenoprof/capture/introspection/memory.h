/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frames of Xen's domains, read from dom0. Reading does not pause them. */
#ifndef XP_CAPTURE_INTROSPECTION_MEMORY_H
#define XP_CAPTURE_INTROSPECTION_MEMORY_H

#include "base/base.h"

/* The most frames that are read at once. */
#define XP_MAX_BATCH 256

struct xp_guest_memory;

/* One domain's frames: the context of the two frame sources below. */
struct xp_domain_frames {
	struct xp_guest_memory *memory;
	uint16_t domain;
};

/* For Xen's libraries, which would otherwise print. */
struct xentoollog_logger *xp_silent_xen_log(void);

struct xp_guest_memory *xp_guest_memory_open(struct xp_error *error);
void xp_read_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable);
/* For frames that are read often. It keeps them mapped until a flush. */
void xp_read_mapped_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable);
/* Likewise, with no copy: an xp_page_getter, whose context is a struct xp_domain_frames. */
const uint8_t *xp_mapped_page(void *context, uint64_t physical);
/* These two take NULL. */
void xp_guest_memory_flush(struct xp_guest_memory *memory);
void xp_guest_memory_close(struct xp_guest_memory *memory);

#endif
