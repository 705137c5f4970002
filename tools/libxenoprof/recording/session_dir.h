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

/* These three take a profile, or a session directory, which stands for its current one. */
bool xp_find_profile(const char *directory, char profile[PATH_MAX], struct xp_error *error);
/* Append its recordings, oldest first. */
bool xp_list_profile(const char *directory, struct xp_paths *paths, struct xp_error *error);
bool xp_has_oprofile_files(const char *directory);

/* Make the current profile's folder, and give the path for its next recording. */
bool xp_next_recording(const char *session_dir, char path[PATH_MAX], struct xp_error *error);
/* Empty the current profile. */
bool xp_session_reset(const char *session_dir, struct xp_error *error);
/* Give the current profile another name, so that the next run begins a new one. */
bool xp_session_save(const char *session_dir, const char *name, struct xp_error *error);

#endif
