/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CPU's own events, from libpfm4. */
#ifndef XP_PFM_H
#define XP_PFM_H

#include <stdio.h>

#include "base/base.h"

bool xp_pfm_encode(const char *name, uint64_t *code, struct xp_error *error);
void xp_pfm_write_events(FILE *out);

#endif
