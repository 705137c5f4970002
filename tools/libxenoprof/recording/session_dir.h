/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A session directory, where opcontrol keeps its profiles.
 *
 * A profile is a folder samples/NAME with one recording, NNNNNN.data, for each run of the daemon. The one that is
 * being added to is called "current".
 */
#ifndef XP_RECORDING_SESSION_DIR_H
#define XP_RECORDING_SESSION_DIR_H

#include "base/base.h"

/* Append the recordings of an input, oldest first. It is a file, a session directory or one of its profiles. */
bool xp_find_recordings(const char *input, struct xp_paths *paths, struct xp_error *error);
/* Make the current profile's folder, and give the path for its next recording. */
bool xp_next_recording(const char *session_dir, char path[PATH_MAX], struct xp_error *error);
/* Empty the current profile. */
bool xp_session_reset(const char *session_dir, struct xp_error *error);
/* Give the current profile another name, so that the next run begins a new one. */
bool xp_session_save(const char *session_dir, const char *name, struct xp_error *error);

#endif
