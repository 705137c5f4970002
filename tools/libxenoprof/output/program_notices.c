// SPDX-License-Identifier: GPL-2.0-or-later
/* Says why a program's functions have no names, and what would give them some. */
#include "host/processes.h"
#include "output/program_notices.h"
#include "symbols/symbols.h"

/* expected is the file's identity. found says where it was looked for, if the user has chosen that. */
static void put_unreadable(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	const char *file = notice->subject;

	if (!strcmp(notice->expected, XP_UNKNOWN_IDENTITY))
		xp_put_format(out, "%s had gone, or was closed to the recorder, so its functions have no names.", file);
	else if (notice->has_domain)
		xp_put_format(out, "%s could not be read in domain %u's root, so its functions have no names.", file,
			      notice->domain);
	else if (*notice->found)
		xp_put_format(out, "%s could not be read in %s, so its functions have no names.", file, notice->found);
	else if (xp_may_be_generated(file))
		xp_put_format(out, "%s was only in memory and could not be read, so its functions have no names.",
			      file);
	else
		xp_put_format(
			out,
			"%s could not be read, so its functions have no names. To say where it is, add --symfs DIR.",
			file);
}

void xp_put_about_programs(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	const char *file = notice->subject;
	const unsigned int domain = notice->domain;

	switch (notice->kind) {
	case XP_NOTICE_GUEST_ROOT_MISSING:
		xp_put_format(out,
			      "Some functions of domain %u's programs have no names. To name them, add --guest-root "
			      "%u=DIR, with its root file system.",
			      domain, domain);
		break;
	case XP_NOTICE_PROGRAM_UNREADABLE:
		put_unreadable(out, notice);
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
		if (notice->has_domain)
			xp_put_format(out, "Code that domain %u's programs generate has no names.", domain);
		else
			xp_put_text(out,
				    "Code that programs generate has names only if they list it in "
				    "/tmp/perf-PID.map before the recording ends, as node --perf-basic-prof does.");
		break;
	default:
		break;
	}
}
