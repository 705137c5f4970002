/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The macros, constants and small sums that all files share. */
#ifndef XP_BASE_COMMON_H
#define XP_BASE_COMMON_H

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "xenoprof.h"

#define XP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define XP_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
/* -1, 0 or 1, for a comparison function. */
#define XP_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* What those who lack the extension are told to run. */
#define XP_LIVE_PATCH_COMMAND "xenoprof record --live-patch -g --duration 10"

#define XP_NS_PER_SECOND UINT64_C(1000000000)
#define XP_NS_PER_MS UINT64_C(1000000)
#define XP_PAGE_SIZE UINT64_C(4096)
/* A time that never comes. */
#define XP_FOREVER UINT64_MAX
/* An index that stands for no item. */
#define XP_NONE UINT32_MAX

/* Without the empty statement, gcc drops the call of a function that only prefetches. */
static inline void xp_prefetch(const void *address)
{
	__builtin_prefetch(address);
	__asm__ volatile("");
}

static inline uint64_t xp_saturating_sum(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static inline double xp_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

#endif
