/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A search lets files be found by build-id beyond their sysroot: in this machine's debug folders, and on servers.
 *
 * It holds only on the thread that has entered it, and only until that leaves it, which is before a public function
 * returns. A recorder enters none, so it never waits for the network, even in a program that also makes reports.
 */
#ifndef XP_SYMBOLS_SEARCH_H
#define XP_SYMBOLS_SEARCH_H

#include "symbols/debuginfod.h"
#include "symbols/sysroot.h"

/* Where it may look, and what it has found. */
struct xp_search {
	bool is_confined; /* by --symfs, so this machine's folders are left out */
	bool is_offline;
	struct xp_notifier notifier;

	struct xp_debuginfod servers;
	struct xp_interner admitted; /* the paths of the files that it has found */
};

/* For a report that is given these images. */
struct xp_search xp_search_for(const struct xp_images *images, struct xp_notifier notifier);
/* If the thread is in a search already, it stays in that one. */
void xp_search_enter(struct xp_search *search);
void xp_search_leave(const struct xp_search *search);
/* Leave it, and free it. */
void xp_search_end(struct xp_search *search);

/* Whether the thread's search leaves the servers alone. Outside a search it always does. */
bool xp_search_is_offline(void);
void xp_search_set_offline(bool is_offline);

/* Where to open a path: in that sysroot, unless it is of a file that the thread's search has found outside. */
const struct xp_sysroot *xp_sysroot_of(const struct xp_sysroot *sysroot, const char *path);

/* For debug_file.c. Outside a search they do nothing. */
bool xp_may_search_machine(void);
/* As xp_debuginfod_fetch(). */
char *xp_search_servers(const char *build_id, enum xp_download what);
/* Say that a server has sent something else than was asked for. */
void xp_reject_download(const char *path);
/* Let a file whose build-id has been checked be opened from within any sysroot. */
void xp_admit_file(const char *path);

#endif
