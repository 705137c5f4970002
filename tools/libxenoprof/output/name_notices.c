// SPDX-License-Identifier: GPL-2.0-or-later
/* Says what is wrong with the names of Xen or of a kernel, and what would mend it. */
#include "output/name_notices.h"
#include "resolve/unnamed.h"

/* It has a count once an address has shown that the kernel lay elsewhere. */
static void put_about_slide(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	if (notice->count)
		xp_put_format(
			out,
			"Domain %u's kernel names are probably WRONG: it ran code outside the text of %s, so KASLR "
			"had moved it, or that is another build. Give a copy of /proc/kallsyms from that boot.",
			notice->domain, notice->subject);
	else
		xp_put_format(
			out,
			"Domain %u's kernel names are unverified: the recording does not show where the kernel lay, so "
			"they are wrong if KASLR had moved it from the addresses in %s.",
			notice->domain, notice->subject);
}

/* Where a table was tried, another notice has said what was wrong with it. */
static void put_about_unnamed_kernel(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	const enum xp_unnamed cause = notice->cause;

	xp_put_format(out, "Domain %u's kernel functions have no names.", notice->domain);
	if (cause == XP_UNNAMED_NOT_ROOT)
		xp_put_text(out, " Only root can read their addresses in /proc/kallsyms.");
	else if (cause == XP_UNNAMED_NO_KALLSYMS)
		xp_put_text(out, " /proc/kallsyms gave no addresses, as when kernel.kptr_restrict is 2.");
	else if (cause == XP_UNNAMED_NOT_INTROSPECTED || cause == XP_UNNAMED_NO_TABLE)
		xp_put_format(
			out, " To name them, %sadd --image %u=FILE, with its vmlinux, vmlinuz, System.map or kallsyms.",
			cause == XP_UNNAMED_NO_TABLE ? "" : "record with --introspect, or ", notice->domain);
}

/* It has a cause on a machine whose kernels are found in their page tables. */
static void put_about_unplaced_kernel(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	const char *last_cause = notice->cause ? "has pages of more than 4 KiB or addresses of 52 bits"
					       : "hides its entry point as Linux 4.19 does under KPTI";

	xp_put_format(out,
		      "Domain %u's kernel was still booting, was replaced, or %s, so its address is unknown and %s was "
		      "not used.",
		      notice->domain, last_cause, notice->subject);
}

void xp_put_about_names(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	const char *file = notice->subject;
	const unsigned int domain = notice->domain;

	switch (notice->kind) {
	case XP_NOTICE_XEN_WRONG_BUILD:
		xp_put_format(out, "%s is not the Xen that ran (build-id %s, not %s), so it was not used.", file,
			      notice->found, notice->expected);
		break;
	case XP_NOTICE_XEN_UNVERIFIED:
		xp_put_format(out, "Xen's names from %s are unverified: there is no build-id to compare.", file);
		break;
	case XP_NOTICE_DOMAIN_UNLISTED:
		xp_put_format(
			out,
			"Domain %u was not asked for, so its time is only counted. To sample it, add it to --domains.",
			domain);
		break;
	case XP_NOTICE_KERNEL_UNNAMED:
		put_about_unnamed_kernel(out, notice);
		break;
	case XP_NOTICE_KERNEL_WRONG_BUILD:
		xp_put_format(out,
			      "%s is not the kernel that domain %u ran (its system-call entry is elsewhere), so it was "
			      "not used.",
			      file, domain);
		break;
	case XP_NOTICE_KERNEL_FILE_UNUSED:
		xp_put_format(out, "%s is not the kernel that domain %u ran, so its names come from the recording.",
			      file, domain);
		break;
	case XP_NOTICE_KERNEL_UNPLACED:
		put_about_unplaced_kernel(out, notice);
		break;
	case XP_NOTICE_KERNEL_UNVERIFIED:
		xp_put_format(out,
			      "Domain %u's kernel names are unverified: they are right if %s is of the very build that "
			      "it ran.",
			      domain, file);
		break;
	case XP_NOTICE_KERNEL_SLIDE_UNKNOWN:
		put_about_slide(out, notice);
		break;
	case XP_NOTICE_DEBUGINFOD_FAILED:
		if (*file)
			xp_put_format(
				out,
				"debuginfod gave %s, which is not the build that was asked for, so it was not used.",
				file);
		else
			xp_put_format(out,
				      "Files could not be fetched from DEBUGINFOD_URLS, so names or lines may be "
				      "missing: %s.",
				      notice->found);
		break;
	case XP_NOTICE_MODULE_UNPLACED:
		xp_put_format(out,
			      "%s is a module, and the recording does not say where domain %u had its modules. Record "
			      "with --introspect, or give a copy of its /proc/kallsyms.",
			      file, domain);
		break;
	case XP_NOTICE_LINES_MISSING:
		xp_put_format(out,
			      "%s has no source lines. Give its file with debug information (--xen, --image), or "
			      "install that.",
			      xp_basename(file));
		break;
	case XP_NOTICE_LINES_UNVERIFIED:
		xp_put_format(out,
			      "The lines from %s are unverified: they are right if it is of the very build that ran.",
			      file);
		break;
	default:
		break;
	}
}
