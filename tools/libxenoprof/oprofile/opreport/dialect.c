// SPDX-License-Identifier: GPL-2.0-or-later
/* OProfile's names for images, and advice with the flags of its commands. */
#include "oprofile/opreport/dialect.h"
#include "output/cut_notices.h"

const char *xp_op_image_name(const struct xp_host *host, uint16_t domain, const struct xp_resolved_frame *frame,
			     char text[XP_IMAGE_NAME_SIZE])
{
	static const char *const guest_parts[] = {
		[XENOPROF_MODE_USER] = "apps",
		[XENOPROF_MODE_KERNEL] = "kernel",
		[XENOPROF_MODE_XEN] = "xen",
	};
	static const char *const unknown[] = {
		[XENOPROF_MODE_USER] = "unknown",
		[XENOPROF_MODE_KERNEL] = "no-vmlinux",
		[XENOPROF_MODE_XEN] = "xen-unknown",
	};

	if (domain == host->domain)
		return frame->image && *frame->image ? frame->image : unknown[frame->layer];
	snprintf(text, XP_IMAGE_NAME_SIZE, "domain%u-%s", domain,
		 frame->is_in_module ? "modules" : guest_parts[frame->layer]);
	return text;
}

/* Only two causes have advice that names an option. */
static bool put_about_unnamed_kernel(const char *input, const struct xp_raw_notice *notice, struct xp_buffer *out)
{
	const enum xp_unnamed cause = notice->cause;

	if (cause != XP_UNNAMED_NOT_INTROSPECTED && cause != XP_UNNAMED_NO_TABLE)
		return false;
	xp_put_format(
		out,
		"Domain %u's kernel functions have no names. To name them, give opcontrol %sits vmlinux, vmlinuz or "
		"System.map in --passive-images; or run: xenoprof report -i %s --image %u=FILE",
		notice->domain, cause == XP_UNNAMED_NO_TABLE ? "" : "--introspect, or ", input, notice->domain);
	return true;
}

static bool put_sentence(const void *input, const struct xp_raw_notice *notice, struct xp_buffer *out)
{
	const unsigned int domain = notice->domain;

	switch (notice->kind) {
	case XP_NOTICE_DOMAIN_UNLISTED:
		xp_put_format(out,
			      "Domain %u was not asked for, so its time is only counted. To sample it, add it to "
			      "--passive-domains.",
			      domain);
		return true;
	case XP_NOTICE_KERNEL_UNNAMED:
		return put_about_unnamed_kernel(input, notice, out);
	case XP_NOTICE_LINES_MISSING:
		xp_put_format(out,
			      "%s has no source lines. Give its file with debug information (--xen, --image), or "
			      "install that.",
			      notice->subject);
		return true;
	case XP_NOTICE_CODE_MISSING:
		xp_put_format(out,
			      "The code of %s was not found, so only its sampled addresses are listed. See: xenoprof "
			      "annotate SYMBOL -i %s",
			      notice->subject, (const char *)input);
		return true;
	case XP_NOTICE_SOURCE_MISSING:
		xp_put_format(out, "%s was not found. To say where the source is, add --search-dirs.", notice->subject);
		return true;
	case XP_NOTICE_STACKS_CUT:
		xp_put_about_cuts(out, notice, true);
		return true;
	default:
		return false;
	}
}

void xp_op_tell_notices(const struct xp_opreport_options *options, const struct xp_notices *notices, const char *input)
{
	const struct xp_wording wording = {.put = put_sentence, .context = input};
	const struct xp_listeners listeners = {.text = options->listener, .whole = options->notices};

	xp_tell_notices(notices, &wording, &listeners);
}
