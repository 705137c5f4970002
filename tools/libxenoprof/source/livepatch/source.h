/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live patch as a source that captures nothing. It comes before the xen source, and so is closed after it. */
#ifndef XP_SOURCE_LIVEPATCH_SOURCE_H
#define XP_SOURCE_LIVEPATCH_SOURCE_H

#include "capture/source.h"

extern const struct xp_source_ops xp_live_patch_source;

#endif
