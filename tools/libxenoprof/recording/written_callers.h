/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lists of callers that a chunk has already. They are told apart by their bytes in it, so none is copied. */
#ifndef XP_RECORDING_WRITTEN_CALLERS_H
#define XP_RECORDING_WRITTEN_CALLERS_H

#include "base/base.h"

/* One list, and the site that it was written for. */
struct xp_caller_list {
	uint64_t innermost;    /* the first caller, whose bytes depend on the PC */
	uint32_t offset, size; /* of the bytes of the others, in the column */
	uint32_t hash;
	uint32_t site, head; /* the site's number, and the index of its head */
	uint64_t pc;
};

/* Up to XP_MAX_CHUNK_SAMPLES of them. One that is all zero is empty. */
struct xp_written_callers {
	XP_VECTOR(struct xp_caller_list) lists;
	struct xp_slots slots;
};

/*
 * The list that has that first caller, and those bytes for the others. If the column has none, this gives a new one,
 * whose site is 0: the caller sets its offset and its site. NULL if out of memory.
 */
struct xp_caller_list *xp_find_callers(struct xp_written_callers *written, const struct xp_buffer *column,
				       uint64_t innermost, const uint8_t *bytes, size_t size);
void xp_written_callers_clear(struct xp_written_callers *written);
void xp_written_callers_free(struct xp_written_callers *written);

#endif
