// SPDX-License-Identifier: GPL-2.0-or-later
/* A word for each reason why an address has no name. */
#include "resolve/unnamed.h"

const char *const xp_unnamed_names[XP_NR_UNNAMED] = {
	[XP_UNNAMED_UNEXPLAINED] = "unexplained",
	[XP_UNNAMED_NO_ADDRESS] = "no-address",
	[XP_UNNAMED_UNLISTED] = "unlisted",
	[XP_UNNAMED_WRONG_BUILD] = "wrong-build",
	[XP_UNNAMED_NO_FUNCTION] = "no-function",
	[XP_UNNAMED_NO_TABLE] = "no-table",
	[XP_UNNAMED_NO_KALLSYMS] = "no-kallsyms",
	[XP_UNNAMED_NOT_ROOT] = "not-root",
	[XP_UNNAMED_UNPLACED] = "unplaced",
	[XP_UNNAMED_OUTSIDE_TABLE] = "outside-table",
	[XP_UNNAMED_NOT_INTROSPECTED] = "not-introspected",
	[XP_UNNAMED_INTROSPECTION_FAILED] = "introspection-failed",
	[XP_UNNAMED_NO_MAPPING] = "no-mapping",
	[XP_UNNAMED_GENERATED] = "generated",
	[XP_UNNAMED_NO_GUEST_ROOT] = "no-guest-root",
	[XP_UNNAMED_FILE_MISSING] = "file-missing",
	[XP_UNNAMED_STRIPPED] = "stripped",
};
