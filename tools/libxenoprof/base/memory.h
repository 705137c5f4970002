/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Allocation, and the one convention for its failure.
 *
 * A failed allocation gives NULL and marks the thread, as a failed write marks a stream. The code that sees the NULL
 * has only to stay safe: it returns early, or goes on without. It need not pass the failure up, and keeps no flag.
 * Every exported function ends in xp_check_memory(), which turns the mark into XP_ERROR_NO_MEMORY. So a result with
 * something left out is never handed over, and another error is never blamed.
 */
#ifndef XP_BASE_MEMORY_H
#define XP_BASE_MEMORY_H

#include "base/common.h"

/* These two give zeroed memory. Release what any of the five gives with free(). */
void *xp_alloc(size_t size) __attribute__((malloc, alloc_size(1)));
void *xp_alloc_array(size_t count, size_t item_size) __attribute__((malloc, alloc_size(1, 2)));
/* On failure the old items stay valid. */
void *xp_realloc_array(void *items, size_t count, size_t item_size) __attribute__((alloc_size(2, 3)));
char *xp_strdup(const char *text) __attribute__((malloc));
char *xp_asprintf(const char *format, ...) XP_PRINTF(1);

/* Set the mark, when another library could not allocate. */
void xp_mark_out_of_memory(void);
/* The same, for a call that failed and does not say why: errno must have been 0 before it. */
void xp_mark_if_enomem(void);
/* Whether the mark is set: a reason to stop long work, and to write nothing to a file. */
bool xp_out_of_memory(void);
/* Clear the mark, and return whether it was set. */
bool xp_take_out_of_memory(void);
/* The end of an exported function: ok, or else false with XP_ERROR_NO_MEMORY if the mark was set. It clears it. */
bool xp_check_memory(bool ok, struct xp_error *error);

#endif
