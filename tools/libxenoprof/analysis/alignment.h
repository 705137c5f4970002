/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A trace has a clock of its own, and is known only to begin at about the time that sampling does. But a vCPU is
 * sampled only while it runs, so the samples show where its run states belong.
 */
#ifndef XP_ANALYSIS_ALIGNMENT_H
#define XP_ANALYSIS_ALIGNMENT_H

#include "analysis/timeline.h"

/* Move each recording's stretches to where they fit its samples best. They must be sorted by vCPU and time. */
void xp_align_stretches(struct xp_timeline *timeline, const struct xp_profile *profile);

#endif
