/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A perf map, in which a JIT compiler lists its code as it goes. Each line is "START SIZE NAME", in hex. */
#ifndef XP_SYMBOLS_PERF_MAP_H
#define XP_SYMBOLS_PERF_MAP_H

#include "base/base.h"

/* A line that is longer is left out. */
enum { XP_MAX_PERF_MAP_LINE = 16 << 10 };

/* What a map had grown to, and when. */
struct xp_perf_map_growth {
	uint64_t first_order; /* of its first byte; it is higher each time that the file is written afresh */
	uint64_t size;
	uint64_t seen_before, last_write; /* the new lines were written between these times */
};

/* One function. */
struct xp_perf_map_line {
	uint64_t start, end;
	uint64_t order; /* the first order, and the offset of the line's end */
	uint64_t written_after, written_by;
	size_t name; /* in the names */
};

/* The lines so far, in their order. One that is all zero is empty. */
struct xp_perf_map {
	XP_VECTOR(struct xp_perf_map_line) lines;
	struct xp_buffer names;
	uint64_t first_order, size_read;
};

/* Add the new lines, and pass over any that make no sense. False if the file cannot be read. */
bool xp_perf_map_read(struct xp_perf_map *map, int fd, const struct xp_perf_map_growth *growth);
void xp_perf_map_free(struct xp_perf_map *map);

#endif
