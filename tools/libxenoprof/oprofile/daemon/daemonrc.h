/* SPDX-License-Identifier: GPL-2.0-or-later */
/* ~/.oprofile/daemonrc, the file in which opcontrol remembers settings. */
#ifndef XP_OPROFILE_DAEMON_DAEMONRC_H
#define XP_OPROFILE_DAEMON_DAEMONRC_H

#include "oprofile/daemon/settings.h"

/* Add the file's settings to these. A file that is not there is no error. */
bool xp_settings_load(struct xp_settings *settings, struct xp_error *error);
/* The same from the file's text, which is cut up in place. path is for messages. */
bool xp_settings_parse(struct xp_settings *settings, struct xp_buffer *text, const char *path, struct xp_error *error);
/* Replace the file, all at once. The settings of one run are left out. */
bool xp_settings_save(const struct xp_settings *settings, struct xp_error *error);

#endif
