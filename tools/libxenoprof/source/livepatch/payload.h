/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live patch as a file. Each is for one build of Xen, and is kept by that build's id. */
#ifndef XP_SOURCE_LIVEPATCH_PAYLOAD_H
#define XP_SOURCE_LIVEPATCH_PAYLOAD_H

#include "capture/xenctrl.h"
#include "symbols/identity.h"

bool xp_running_xen_build_id(const struct xp_xenctrl *xc, char build_id[XP_IDENTITY_SIZE], struct xp_error *error);
/* Where the one for that Xen is kept. */
bool xp_payload_find(const char *build_id, char path[PATH_MAX], struct xp_error *error);
/* Append the file, if it is xenoprof's and for that Xen. */
bool xp_payload_read(const char *path, const char *build_id, struct xp_buffer *content, struct xp_error *error);

#endif
