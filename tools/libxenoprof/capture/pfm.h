/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A CPU's own events, from libpfm4. */
#ifndef XP_CAPTURE_PFM_H
#define XP_CAPTURE_PFM_H

#include "base/base.h"

/* The value of the event-select register that counts an event, in both user and kernel mode. */
bool xp_pfm_encode(const char *name, uint64_t *code, struct xp_error *error);
/* List this CPU's events, with their unit masks. */
void xp_pfm_write_events(FILE *out);

#endif
