/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Downloads files by build-id from the servers in DEBUGINFOD_URLS. libdebuginfod does the work, and keeps a cache. */
#ifndef XP_SYMBOLS_DEBUGINFOD_H
#define XP_SYMBOLS_DEBUGINFOD_H

#include "base/base.h"

/* Which file of a build. */
enum xp_download { XP_DOWNLOAD_DEBUG_FILE, XP_DOWNLOAD_EXECUTABLE };

/* One that is all zero is ready. It loads the library when it is first asked. */
struct xp_debuginfod {
	struct xp_debuginfod_client *client;
	uint64_t wasted_ns; /* on requests that failed */
	bool has_given_up, has_told;
};

/* A new string with the path of a file that is not yet checked, or NULL. Only the first failure has a notice. */
char *xp_debuginfod_fetch(struct xp_debuginfod *servers, const char *build_id, enum xp_download what,
			  const struct xp_notifier *notifier);
void xp_debuginfod_close(struct xp_debuginfod *servers);

#endif
