/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Many ranges of addresses, laid over each other in turn, as one sorted list of what stays visible. */
#ifndef XP_HOST_OVERLAY_H
#define XP_HOST_OVERLAY_H

#include "host/span.h"

/* From its start up to that of the next, one range is on top. */
struct xp_overlay_piece {
	uint64_t start;
	uint32_t range; /* its number, or XP_NONE */
};

/* The first piece starts at 0. */
struct xp_overlay {
	XP_VECTOR(struct xp_overlay_piece) pieces;
};

/* Gives the range of that number, from *start up to *end. It may be empty. */
typedef void xp_range_getter(const void *context, uint32_t number, uint64_t *start, uint64_t *end);

/* Of count ranges, at least one, of which a higher number hides a lower. False if out of memory. Free the pieces. */
bool xp_overlay_build(struct xp_overlay *overlay, xp_range_getter *get, const void *context, uint32_t first,
		      uint32_t count);
/* Of count overlays, a power of two and at least two, of which a later hides an earlier. Likewise. */
bool xp_overlay_join(struct xp_overlay *overlay, const struct xp_overlay *parts, uint32_t count);
/* The range on top at an address, or XP_NONE. around is narrowed to addresses that have the same answer. */
uint32_t xp_overlay_find(const struct xp_overlay *overlay, uint64_t address, struct xp_span *around);

#endif
