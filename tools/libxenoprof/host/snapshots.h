/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The processes of passive guests, as snapshots of their memory have shown them.
 *
 * A guest tells us nothing, so the recorder reads its list of processes from time to time. Each process, and each
 * mapping of code, that such a snapshot finds is an entry. A sample finds its entries by the page table that it ran
 * on. A guest soon reuses a page table for another process, so an entry names a sample only if both a snapshot before
 * the sample and one after it had that entry.
 */
#ifndef XP_HOST_SNAPSHOTS_H
#define XP_HOST_SNAPSHOTS_H

#include "host/processes.h"
#include "host/range_index.h"
#include "recording/site.h"

/* A process of a guest, or one mapping of that process, and the time for which it is sure to have been there. */
struct xp_snapshot_entry {
	uint64_t from;	/* the end of the first snapshot that had it */
	uint64_t until; /* the start of the last, or XP_FOREVER if the latest still has it */
	uint32_t pid;
	uint32_t name;		   /* of a process: an index in the names of struct xp_processes */
	struct xp_mapping mapping; /* its end is 0 for a process */
	uint32_t oldest;	   /* in its list: all before that one had ended when it began */
};

/* The processes that have had one page table, or else their mappings, in the order in which they began. */
struct xp_snapshot_list {
	XP_VECTOR(struct xp_snapshot_entry) entries;
	struct xp_range_index index;
};

/* The entries of all guests. One that is all zero is empty. */
struct xp_snapshots {
	XP_VECTOR(struct xp_snapshot_list) lists;
	/* Each key is a domain and a number. */
	struct xp_interner by_page_table; /* it gives each a pair of lists */
	struct xp_interner by_id;  /* the value has the index of a list in its upper half, and that of the entry + 1 */
	struct xp_interner latest; /* the number is 0, and the value is the time of the latest snapshot */
};

/* Take in one of the three kinds of fact about snapshots. False if memory has run out. */
bool xp_snapshots_apply(struct xp_snapshots *snapshots, struct xp_processes *processes, const struct xp_fact *fact);
/*
 * The mapping that held the address on the site's page table or, for an address of 0, the process; NULL if that is
 * not sure. It narrows span to times that have the same answer.
 */
const struct xp_snapshot_entry *xp_snapshots_find(const struct xp_snapshots *snapshots,
						  const struct xp_processes *processes, const struct xp_site *site,
						  uint64_t address, uint64_t time, struct xp_span *span);
/* Whether there is any snapshot of the domain. */
bool xp_was_introspected(const struct xp_snapshots *snapshots, uint16_t domain);
void xp_snapshots_free(struct xp_snapshots *snapshots);

#endif
