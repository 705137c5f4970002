/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The processes that samples found running in passive guests.
 *
 * The recorder numbers them, and a sample carries its number. A process gets a new one when it calls exec, is renamed,
 * or maps other code where it had some. So nothing here depends on the time.
 */
#ifndef XP_HOST_GUEST_PROCESSES_H
#define XP_HOST_GUEST_PROCESSES_H

#include "host/processes.h"
#include "host/range_index.h"
#include "recording/site.h"

/* One process, with those of its mappings that its samples have needed. */
struct xp_guest_process {
	uint32_t name; /* 1 + an index in the names of struct xp_processes, or 0 */
	XP_VECTOR(struct xp_mapping) mappings;
	struct xp_range_index index;
};

/* Those of all guests. One that is all zero is empty. */
struct xp_guest_processes {
	struct xp_interner numbers;		  /* each key is a domain and a number */
	XP_VECTOR(struct xp_guest_process) items; /* as numbered by those */
};

/* Take in a fact about such a process or its mapping. False if memory has run out. */
bool xp_guest_processes_apply(struct xp_guest_processes *guests, struct xp_processes *processes,
			      const struct xp_fact *fact);
/* These two are for a site with XP_HAS_GUEST_TASK, and give NULL for what is not known. */
const char *xp_guest_process_name(const struct xp_guest_processes *guests, const struct xp_processes *processes,
				  const struct xp_site *site);
const struct xp_mapping *xp_guest_process_mapping(const struct xp_guest_processes *guests, const struct xp_site *site,
						  uint64_t address, struct xp_span *around);
void xp_guest_processes_free(struct xp_guest_processes *guests);

#endif
