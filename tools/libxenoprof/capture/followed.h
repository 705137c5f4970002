/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The running processes that a recording is kept to, and those that they start. */
#ifndef XP_CAPTURE_FOLLOWED_H
#define XP_CAPTURE_FOLLOWED_H

#include "base/base.h"
#include "base/proc.h"

/* One that is all zero follows everything. */
struct xp_followed {
	struct xp_proc proc;
	XP_VECTOR(uint32_t) named; /* by the user; those that have ended are 0 */
	struct xp_interner pids;   /* the value is 0 once another process has the id */
};

/* Each of the lists, which end with NULL and may be NULL, has ids between commas. A thread stands for its process. */
bool xp_followed_open(struct xp_followed *followed, const char *const *lists, struct xp_error *error);
bool xp_is_followed(const struct xp_followed *followed, uint32_t pid);
void xp_followed_note_fork(struct xp_followed *followed, uint32_t parent, uint32_t child);
/* The threads that the named processes have now. Free the items. */
struct xp_pids xp_followed_threads(const struct xp_followed *followed);
/* Whether any of those processes is still running. */
bool xp_followed_are_running(struct xp_followed *followed);
void xp_followed_free(struct xp_followed *followed);

static inline bool xp_follows_all(const struct xp_followed *followed)
{
	return !followed->named.count;
}

#endif
