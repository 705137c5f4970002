/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How long the live patch stays: for good, or while someone uses it.
 *
 * Each user holds /dev/xenoprof open with a shared flock(), and whoever puts the patch in or takes it out has it
 * alone. A patch that is only for its users is tied in the driver, which takes it out if they die before they can.
 */
#ifndef XP_SOURCE_LIVEPATCH_LOADER_H
#define XP_SOURCE_LIVEPATCH_LOADER_H

#include "capture/xenctrl.h"

/* One use of the live patch. */
struct xp_patch_use {
	struct xp_xenctrl xc;
	struct xp_notifier notifier;
	int device; /* -1 if nothing had to be loaded */
	bool loaded_driver, loaded_patch;
};

/* Load the driver and the patch, as far as they are not there. file may be NULL. End it even after a failure. */
bool xp_patch_use_begin(struct xp_patch_use *use, const char *file, const struct xp_notifier *notifier,
			struct xp_error *error);
/* From now on both stay. */
void xp_patch_use_keep(struct xp_patch_use *use);
/* The last user takes out what was loaded for them. Its session must be closed. A failure is a notice. */
void xp_patch_use_end(struct xp_patch_use *use);

/* Take the patch out, however it came. */
bool xp_patch_unload(struct xp_error *error);
/* Whether it will go with its last user. */
bool xp_patch_is_tied(void);

#endif
