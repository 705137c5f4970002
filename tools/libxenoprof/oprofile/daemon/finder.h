/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finds running daemons through /proc, so that one is found whatever has become of its files, or of daemonrc. */
#ifndef XP_OPROFILE_DAEMON_FINDER_H
#define XP_OPROFILE_DAEMON_FINDER_H

#include <sys/types.h>

#include "base/base.h"

/* How a daemon stands to the caller. Each is closer than the one before. */
enum xp_daemon_match { XP_NO_DAEMON, XP_OF_SAME_USER, XP_OF_SAME_HOME, XP_OF_SAME_DIRECTORY };

/* A daemon that is running. */
struct xp_found_daemon {
	enum xp_daemon_match match;
	pid_t pid;
	char session_dir[PATH_MAX];
};

/* The one that is closest to this session directory. */
void xp_find_daemon(const char *session_dir, struct xp_found_daemon *found);
bool xp_daemon_is_alive(pid_t pid);

#endif
