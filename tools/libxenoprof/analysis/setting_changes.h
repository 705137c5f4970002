/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the settings of two profiles' hosts, and of their domains, differ. */
#ifndef XP_ANALYSIS_SETTING_CHANGES_H
#define XP_ANALYSIS_SETTING_CHANGES_H

#include "analysis/profile.h"

/* A setting that both sides know, with different values. The numbers are of strings. */
struct xp_setting_change {
	const char *setting; /* as JSON has it */
	uint32_t domain;     /* its name, or else its id; 0 for a setting of the host's */
	uint32_t before, after;
};

/* One that is all zero is empty. */
struct xp_setting_changes {
	XP_VECTOR(struct xp_setting_change) items;
	struct xp_strings strings;
};

void xp_compare_settings(struct xp_setting_changes *changes, const struct xp_profile *before,
			 const struct xp_profile *after);
void xp_setting_changes_free(struct xp_setting_changes *changes);

#endif
