/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The keys that a user asks a report for, in their order. */
#ifndef XP_ANALYSIS_KEYS_H
#define XP_ANALYSIS_KEYS_H

#include "analysis/profile.h"

/* Each key is in it once. */
struct xp_key_list {
	unsigned int count;
	enum xp_key items[XP_NR_NAMED_KEYS];
	unsigned int bits; /* XP_KEY_BITs */
};

extern const char *const xp_key_names[XP_NR_NAMED_KEYS];

/* Add the keys between commas to an empty list. */
bool xp_key_list_parse(struct xp_key_list *keys, const char *text, struct xp_error *error);
void xp_key_list_add(struct xp_key_list *keys, enum xp_key key);

#endif
