/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Adds the samples of one recording up into a profile's rows. */
#ifndef XP_ANALYSIS_COUNTER_H
#define XP_ANALYSIS_COUNTER_H

#include "analysis/heads.h"

/* Of the input's open recording, for which the namer is open too. False if out of memory. */
bool xp_count_samples(const struct xp_counting *counting);

#endif
