/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a sampled process has mapped, found out an address at a time.
 *
 * The best witness is a page of code that Xen saw at the sample, since the page cache says whose it is even when the
 * process has gone. Otherwise the process's own areas are read, if it still has them.
 */
#ifndef XP_CAPTURE_INTROSPECTION_CODE_MAP_H
#define XP_CAPTURE_INTROSPECTION_CODE_MAP_H

#include "capture/introspection/files.h"
#include "capture/introspection/task.h"

/* A mapping of code. */
struct xp_guest_code {
	uint64_t start, end, offset;
	struct xp_guest_file *file; /* NULL if it is anonymous */
	uint64_t seen_in; /* the round in which the process's areas last had it; the last of all if it cannot go */
	bool is_told;
};

/* Of one process. One that is all zero is empty. */
struct xp_code_map {
	XP_VECTOR(struct xp_guest_code) items;
	struct xp_interner pages; /* the struct xenoprof_code_page that have been taken in */
	bool is_replaced;	  /* other code has taken the place of some */
};

/* What one sample knows. */
struct xp_code_clues {
	struct xp_guest_files *files;
	const struct xp_guest_task *task;
	const struct xenoprof_code_page *pages;
	size_t nr_pages;
	bool is_polled; /* no pages ever come, so a mapping is believed for only one round */
	uint64_t round; /* from 1; it changes when the guest's memory is read afresh */
};

/* Take in the pages that lie in no known mapping. Xen may not give them again. */
void xp_code_map_learn(struct xp_code_map *map, const struct xp_code_clues *clues);
/* NULL if it is not known. It is good until the next call. */
const struct xp_guest_code *xp_code_map_find(struct xp_code_map *map, const struct xp_code_clues *clues,
					     uint64_t address);
void xp_code_map_free(struct xp_code_map *map);

#endif
