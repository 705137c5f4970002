// SPDX-License-Identifier: GPL-2.0-or-later
/* Says what an annotation lacks, and how to get it. */
#include <inttypes.h>

#include "output/code_notices.h"
#include "recording/site.h"

/* The subject is the image, and the cause says whether that is a module. */
static void put_about_missing_code(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	xp_put_format(out, "The code of %s was not found. ", notice->subject);
	if (notice->mode == XENOPROF_MODE_XEN) {
		xp_put_text(
			out,
			"For Xen's own, add --xen with the xen-syms that ran. That of a live patch cannot be read.");
		return;
	}
	if (notice->mode == XENOPROF_MODE_KERNEL)
		xp_put_format(out, "Add --image %u=FILE, with %s.", notice->domain,
			      notice->cause ? "the module's file" : "the kernel's vmlinux or vmlinuz");
	else
		xp_put_text(out, "Say where the build that ran is, with --symfs or --guest-root.");
	xp_put_text(out, " A recording has the bytes of a function only if it was hot, and could be read.");
}

void xp_put_about_code(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	switch (notice->kind) {
	case XP_NOTICE_CODE_MISSING:
		put_about_missing_code(out, notice);
		break;
	case XP_NOTICE_CODE_UNVERIFIED:
		xp_put_format(out, "The code from %s is unverified: it is right if that is the very build that ran.",
			      notice->subject);
		break;
	case XP_NOTICE_CODE_DIFFERS:
		xp_put_format(out,
			      "Some samples of %s lie within an instruction, and are counted for it. Other code ran "
			      "there, as "
			      "where Xen or a kernel patches itself.",
			      notice->subject);
		break;
	case XP_NOTICE_CODE_TOO_LONG:
		xp_put_format(out,
			      "%s is longer than %" PRIu64
			      " MiB, the limit for annotated code. Samples beyond that are counted for the last "
			      "instruction shown. To see them, report --by address.",
			      notice->subject, notice->count >> 20);
		break;
	case XP_NOTICE_SOURCE_MISSING:
		xp_put_format(out,
			      "%s was not found, or is too short. To say where the source is, add --source-dir DIR.",
			      notice->subject);
		break;
	case XP_NOTICE_SOURCE_TOO_LARGE:
		xp_put_format(out, "%s is not shown: the limit for a source file is %" PRIu64 " MiB.", notice->subject,
			      notice->count >> 20);
		break;
	case XP_NOTICE_FUNCTIONS_ALIKE:
		xp_put_format(out,
			      "%" PRIu64 " different functions have that name. The one with the most samples is first.",
			      notice->count);
		break;
	default:
		break;
	}
}

bool xp_is_about_annotation(enum xp_notice_kind kind)
{
	switch (kind) {
	case XP_NOTICE_CODE_MISSING:
	case XP_NOTICE_CODE_UNVERIFIED:
	case XP_NOTICE_SOURCE_MISSING:
	case XP_NOTICE_SOURCE_TOO_LARGE:
	case XP_NOTICE_LINES_MISSING:
	case XP_NOTICE_LINES_UNVERIFIED:
	case XP_NOTICE_DEBUGINFOD_FAILED:
	case XP_NOTICE_XEN_UNVERIFIED:
	case XP_NOTICE_XEN_WRONG_BUILD:
	case XP_NOTICE_KERNEL_UNVERIFIED:
	case XP_NOTICE_KERNEL_SLIDE_UNKNOWN:
	case XP_NOTICE_PROGRAM_UNVERIFIED:
	case XP_NOTICE_EVENTS_OMITTED:
	case XP_NOTICE_DAY_ASSUMED:
		return true;
	default:
		return xp_notice_severity(kind) == XP_SEVERITY_FIGURES;
	}
}
