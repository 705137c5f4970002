/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What people are told of the live patch. */
#ifndef XP_SOURCE_LIVEPATCH_STATUS_H
#define XP_SOURCE_LIVEPATCH_STATUS_H

#include "base/base.h"

/* As xp_write_live_patch_status(). */
bool xp_patch_write_status(FILE *out, bool *is_applied, struct xp_error *error);
/* As xp_live_patch_target(). */
bool xp_patch_target(char *build_id, size_t size, struct xp_error *error);
/* For a Xen that lacks the extension: the commands that record with the live patch. False if none would. */
bool xp_patch_command(const char **command, struct xp_error *error);

#endif
