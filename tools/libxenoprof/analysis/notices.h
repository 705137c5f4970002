/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The notices of one piece of work, in the order in which they came, and each only once. */
#ifndef XP_ANALYSIS_NOTICES_H
#define XP_ANALYSIS_NOTICES_H

#include "base/base.h"

/* One that is all zero is empty. */
struct xp_notices {
	struct xp_interner entries;
};

void xp_notices_add(struct xp_notices *notices, struct xp_raw_notice notice);
bool xp_notices_have(const struct xp_notices *notices, struct xp_raw_notice notice);
/* Adds to the list, which must outlive it. */
struct xp_notifier xp_notices_notifier(struct xp_notices *notices);
/* Its texts are valid until the next is added. */
struct xp_raw_notice xp_notices_get(const struct xp_notices *notices, uint32_t index);
void xp_notices_free(struct xp_notices *notices);

static inline uint32_t xp_notices_count(const struct xp_notices *notices)
{
	return (uint32_t)notices->entries.entries.count;
}

#endif
