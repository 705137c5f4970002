/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a site of one recording to the key of its row. */
#ifndef XP_NAMER_H
#define XP_NAMER_H

#include "resolve/resolver.h"

#define XP_CALLER_BITS 12

/* A return address that was named lately. */
struct xp_caller {
	struct xp_caller_key {
		uint64_t address, root;
		uint32_t pid;
		uint16_t domain;
		uint8_t layer, flags;
	} key;
	struct xp_span span;
	struct xp_frame frame;
};

struct xp_namer {
	struct xp_profile *profile;
	const struct xp_query *query;
	const struct xp_host *host;
	struct xp_resolver *resolver;
	struct xp_caller callers[1 << XP_CALLER_BITS]; /* all zero at first */
};

/*
 * Fill in the query's keys, but for the event, CPU and vCPU, and narrow the span to the time for which they hold.
 * Returns whether the PC is in a known function.
 */
bool xp_name_site(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_row_key *row,
		  struct xp_span *span);

#endif
