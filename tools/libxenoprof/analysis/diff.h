/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What has grown and shrunk between two profiles, in percentage points of each one's busy samples and in CPU time. */
#ifndef XP_ANALYSIS_DIFF_H
#define XP_ANALYSIS_DIFF_H

#include "analysis/keys.h"
#include "analysis/setting_changes.h"

/* Standard errors within which a change is noise. With three, about one row in 370 stands out by chance. */
#define XP_NOISE_LIMIT 3.0

/* The two profiles. */
enum xp_side { XP_BEFORE, XP_AFTER, XP_NR_SIDES };

/* A row of either profile, or of both. */
struct xp_change {
	const struct xp_profile *profile; /* the later one that has it */
	size_t row;			  /* its place in the order there */
	uint64_t samples[XP_NR_SIDES];
	uint64_t busy[XP_NR_SIDES];    /* of its event */
	double sample_ns[XP_NR_SIDES]; /* the CPU time that a sample stands for; 0 if that is not known */
};

/* It points into the profiles. */
struct xp_diff {
	struct xp_key_list keys;
	const struct xp_profile *profiles[XP_NR_SIDES];
	const char *names[XP_NR_SIDES];	     /* of the inputs */
	uint64_t busy[XP_NR_SIDES];	     /* of all events */
	XP_VECTOR(struct xp_change) changes; /* the largest first */
	bool has_times;			     /* both sides have CPU times */
	struct xp_setting_changes settings;
};

/* The keys, the profiles and the names must be set, and the rest zero. False if out of memory. */
bool xp_diff_profiles(struct xp_diff *diff, const struct xp_notifier *notifier);
void xp_diff_free(struct xp_diff *diff);

/* A profile's only event is compared with whichever the other has. XP_NONE if it has no such event. */
uint32_t xp_event_to_compare(const struct xp_profile *profile, const char *name);
double xp_change_percent(const struct xp_change *change, enum xp_side side);
double xp_change_points(const struct xp_change *change);
bool xp_change_is_noise(const struct xp_change *change);

static inline bool xp_change_has_times(const struct xp_change *change)
{
	return change->sample_ns[XP_BEFORE] > 0 && change->sample_ns[XP_AFTER] > 0;
}

/* These two are for a change that has them. */
uint64_t xp_change_ns(const struct xp_change *change, enum xp_side side);
bool xp_change_of_time_is_noise(const struct xp_change *change);

#endif
