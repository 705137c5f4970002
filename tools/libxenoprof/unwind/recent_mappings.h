/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The last answers of xp_process_mapping(), since a process's stacks lead through the same few files over and over. */
#ifndef XP_UNWIND_RECENT_MAPPINGS_H
#define XP_UNWIND_RECENT_MAPPINGS_H

#include "host/processes.h"

enum { XP_NR_RECENT_PROCESSES = 64, XP_NR_RECENT_MAPPINGS = 8 };

/* A mapping, and the addresses at which no later one has replaced it. */
struct xp_found_mapping {
	struct xp_span around;
	struct xp_mapping mapping;
};

/* Some mappings that a process had all through a span of time. */
struct xp_recent_process {
	uint64_t version; /* of the histories */
	struct xp_span times;
	uint32_t pid;
	uint32_t nr_found; /* beyond the room, each has replaced the oldest */
	struct xp_found_mapping found[XP_NR_RECENT_MAPPINGS];
};

/* One that is all zero is empty. */
struct xp_recent_mappings {
	struct xp_recent_process processes[XP_NR_RECENT_PROCESSES];
};

/* NULL if nothing is known to be mapped there. The answer is good until the next call. */
const struct xp_found_mapping *xp_recent_mapping(struct xp_recent_mappings *recent,
						 const struct xp_processes *processes, uint32_t pid, uint64_t time,
						 uint64_t address);

#endif
