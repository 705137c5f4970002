/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the path of one of OProfile's sample files says of its samples. From the top of the profile, it is
 *
 *	APP/{dep}/IMAGE/EVENT.COUNT.UNIT_MASK.TGID.TID.CPU
 *
 * A file of arcs, which counts pairs of caller and callee, has /{cg}/CALLEE after IMAGE, and IMAGE is the caller's.
 */
#ifndef XP_OPROFILE_LEGACY_FILE_NAME_H
#define XP_OPROFILE_LEGACY_FILE_NAME_H

#include "base/base.h"

#define XP_LEGACY_IMAGE_MARK "/{dep}/"
#define XP_LEGACY_EVENT_SIZE 64
/* For "all": the samples are not separated by this. */
#define XP_LEGACY_ALL UINT64_MAX

/* The parts of such a path. Each image is a path, or a description of anonymous memory. */
struct xp_legacy_name {
	char app[PATH_MAX], image[PATH_MAX];
	char callee[PATH_MAX]; /* "" unless it is a file of arcs */
	char event[XP_LEGACY_EVENT_SIZE];
	uint64_t count, unit_mask;
	uint64_t tgid, tid, cpu;
	uint64_t anon_start; /* where the image begins, if it is anonymous memory; else 0 */
};

/* False if it is not the path of a sample file. */
bool xp_parse_legacy_name(const char *path, struct xp_legacy_name *name);

static inline bool xp_legacy_has_arcs(const struct xp_legacy_name *name)
{
	return name->callee[0] != '\0';
}

#endif
