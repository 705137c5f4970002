/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What has grown and shrunk between two profiles, in percentage points of each one's busy samples. */
#ifndef XP_ANALYSIS_DIFF_H
#define XP_ANALYSIS_DIFF_H

#include "analysis/keys.h"

/* Standard errors within which a change is noise. With three, about one row in 370 stands out by chance. */
#define XP_NOISE_LIMIT 3.0

/* The two profiles. */
enum xp_side { XP_BEFORE, XP_AFTER, XP_NR_SIDES };

/* A row of either profile, or of both. */
struct xp_change {
	const struct xp_profile *profile; /* the later one that has it */
	const struct xp_row *row;	  /* there */
	uint64_t samples[XP_NR_SIDES];
	uint64_t busy[XP_NR_SIDES]; /* of its event */
};

/* It points into the profiles. */
struct xp_diff {
	struct xp_key_list keys;
	const struct xp_provenance *provenance[XP_NR_SIDES];
	uint64_t busy[XP_NR_SIDES];	     /* of all events */
	XP_VECTOR(struct xp_change) changes; /* the largest first */
};

/* The keys and the provenance must be set, and the rest zero. False if out of memory. */
bool xp_diff_profiles(struct xp_diff *diff, const struct xp_profile *before, const struct xp_profile *after,
		      const struct xp_notifier *notifier);
void xp_diff_free(struct xp_diff *diff);

double xp_change_percent(const struct xp_change *change, enum xp_side side);
double xp_change_points(const struct xp_change *change);
bool xp_change_is_noise(const struct xp_change *change);

#endif
