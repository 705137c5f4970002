/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * pprof -disasm needs addresses as linked, and gives a function all samples within its range, whatever their image.
 * But programs are linked at much the same addresses. So where sampled code of several images overlaps, only one stays.
 */
#ifndef XP_OUTPUT_PPROF_OVERLAPS_H
#define XP_OUTPUT_PPROF_OVERLAPS_H

#include "analysis/profile.h"

/* By a place's number: whether it must give way to a hotter function. The caller frees it. NULL if out of memory. */
bool *xp_find_overlapped(const struct xp_profile *profile);

#endif
