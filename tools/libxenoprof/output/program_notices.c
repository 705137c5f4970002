// SPDX-License-Identifier: GPL-2.0-or-later
/* Says why a program's functions have no names, and what would give them some. */
#include "output/program_notices.h"
#include "symbols/symbols.h"

void xp_put_about_programs(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	const char *file = notice->subject;
	const unsigned int domain = notice->domain;

	switch (notice->kind) {
	case XP_NOTICE_GUEST_ROOT_MISSING:
		xp_put_format(out,
			      "The functions of domain %u's programs have no names. To name them, add --guest-root "
			      "%u=DIR, with its root file system.",
			      domain, domain);
		break;
	case XP_NOTICE_PROGRAM_UNREADABLE:
		xp_put_format(
			out,
			"%s could not be read, so its functions have no names. To say where it is, add --symfs DIR.",
			file);
		break;
	case XP_NOTICE_PROGRAM_WRONG_BUILD:
		xp_put_format(out, "%s is not the build that ran (%s %s, not %s), so its addresses are left raw.", file,
			      xp_is_build_id(notice->expected) ? "build-id" : "size and time", notice->found,
			      notice->expected);
		break;
	case XP_NOTICE_PROGRAM_UNVERIFIED:
		xp_put_format(out, "The names in %s are unverified: only its size could be compared.", file);
		break;
	case XP_NOTICE_PROGRAM_STRIPPED:
		xp_put_format(out, "%s is stripped; for all its names, install its debug symbols (-dbgsym", file);
		if (xp_is_build_id(notice->found))
			xp_put_format(out, "; build-id %s", notice->found);
		xp_put_text(out, ").");
		break;
	case XP_NOTICE_PROGRAM_GENERATED:
		xp_put_text(out, "Code that programs generate has names only if they list it in /tmp/perf-PID.map.");
		break;
	default:
		break;
	}
}
