/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Where and why stacks were cut short.
 *
 * They become notices of the kind STACKS_CUT. The first has their total, and no subject. Each of the rest is of one
 * cause in one mode, and its subject lists the domains.
 */
#ifndef XP_ANALYSIS_CUTS_H
#define XP_ANALYSIS_CUTS_H

#include "host/host.h"

/* A site's reason, told apart by what would mend it. */
enum xp_cut_cause {
	XP_CAUSE_UNEXPLAINED,
	XP_CAUSE_DEPTH,
	XP_CAUSE_DEPTH_LIMIT,
	XP_CAUSE_NOT_READ,
	XP_CAUSE_PASSIVE,
	XP_CAUSE_UNLISTED,
	XP_CAUSE_NO_TABLES,
	XP_CAUSE_NO_IMAGE,
	XP_CAUSE_NO_INTROSPECTION,
	XP_CAUSE_NO_GUEST_ROOT,
	XP_CAUSE_UNKNOWN_CODE,
	XP_CAUSE_UNREADABLE,
	XP_CAUSE_BAD_RULE,
	XP_CAUSE_32BIT,
	XP_CAUSE_NO_REGISTERS,
	XP_CAUSE_XEN_GAP,
	XP_CAUSE_XEN_HIDDEN,
	XP_NR_CAUSES,
};

/* What one site's stack lacks. The parts are XENOPROF_MODE_*. */
struct xp_stack_flaws {
	bool is_cut : 1, has_gap : 1;
	uint8_t cut_part : 2, gap_part : 2;
	uint8_t reason; /* enum xp_cut */
};

/* One that is all zero is empty. */
struct xp_cuts {
	uint64_t total;		    /* stacks that are cut, have a gap, or both */
	struct xp_interner pending; /* of the recording in hand, by reason */
	struct xp_interner causes;  /* of those before it */
};

struct xp_stack_flaws xp_find_stack_flaws(const struct xp_host *host, const struct xp_site *site);
void xp_cuts_add(struct xp_cuts *cuts, uint16_t domain, struct xp_stack_flaws flaws, uint64_t samples);
/* After a recording's last sample. */
void xp_cuts_end_recording(struct xp_cuts *cuts, const struct xp_host *host);
/* A few notices, however many domains there are. */
void xp_cuts_notify(const struct xp_cuts *cuts, uint64_t nr_stacks, const struct xp_notifier *notifier);
void xp_cuts_free(struct xp_cuts *cuts);

/* Whether Xen's stacks were asked for, and this Xen cannot walk them. That has a notice of its own. */
bool xp_lacks_frame_pointers(const struct xp_host *host);

#endif
