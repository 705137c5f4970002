// SPDX-License-Identifier: GPL-2.0-or-later
/* Says which part of the stacks was cut, why, and what would mend it. */
#include "analysis/cuts.h"
#include "output/cut_notices.h"

/* The words for one cause. Where nothing would help, there is no advice. */
struct explanation {
	const char *why;
	const char *record, *opcontrol; /* what to give to each */
};

static const struct explanation explanations[XP_NR_CAUSES] = {
	[XP_CAUSE_UNEXPLAINED] = {.why = "the recording does not say why"},
	[XP_CAUSE_DEPTH] = {.why = "they are deeper than was asked for",
			    .record = "a larger --depth",
			    .opcontrol = "a larger --callgraph"},
	[XP_CAUSE_DEPTH_LIMIT] = {.why = "they are deeper than any recording can keep"},
	[XP_CAUSE_NOT_READ] = {.why = "the domain's stack was not read"},
	[XP_CAUSE_PASSIVE] = {.why = "a passive guest's stack is not read unless that is asked for",
			      .record = "--guest-stacks",
			      .opcontrol = "--guest-stacks"},
	[XP_CAUSE_UNLISTED] = {.why = "the domain was not asked for",
			       .record = "it in --domains, and --guest-stacks",
			       .opcontrol = "it in --passive-domains, and --guest-stacks"},
	[XP_CAUSE_NO_TABLES] = {.why = "that code has neither unwind tables nor frame pointers"},
	[XP_CAUSE_NO_IMAGE] = {.why = "the recorder had no unwind tables for it",
			       .record = "--introspect, or its vmlinux in --image",
			       .opcontrol = "--introspect, or its vmlinux in --passive-images"},
	[XP_CAUSE_NO_INTROSPECTION] = {.why = "the recorder had no unwind tables for that code",
				       .record = "--introspect",
				       .opcontrol = "--introspect"},
	[XP_CAUSE_NO_GUEST_ROOT] = {.why = "no unwind tables for that code were found in the guest's memory",
				    .record = "--guest-root"},
	[XP_CAUSE_UNKNOWN_CODE] = {.why = "they reach code that is in no known file"},
	[XP_CAUSE_UNREADABLE] = {.why = "the next caller lies beyond what could be read of the stack"},
	[XP_CAUSE_BAD_RULE] = {.why = "that code's unwind rule could not be followed"},
	[XP_CAUSE_32BIT] = {.why = "that code is 32-bit"},
	[XP_CAUSE_NO_REGISTERS] = {.why = "the host did not have the guest's stack pointer. KVM has that at a sample "
					  "only on AMD, and only our BPF program can read it"},
	[XP_CAUSE_XEN_GAP] = {.why = "Xen could not walk its own stack to the end, which leaves a gap"},
	[XP_CAUSE_XEN_HIDDEN] = {.why = "a guest is not shown Xen's callers, which leaves a gap"},
};

static const char *part_of(unsigned int mode)
{
	if (mode == XENOPROF_MODE_XEN)
		return "Xen, for";
	return mode == XENOPROF_MODE_KERNEL ? "the kernel of" : "the programs of";
}

/* A share that is there is never shown as none. */
static void put_share(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	const double least = 0.1;
	const double percent = xp_percent(notice->count, notice->total);

	xp_put_format(out, "%s%.1f%%", percent < least ? "Under " : "", MAX(percent, least));
}

void xp_put_about_cuts(struct xp_buffer *out, const struct xp_raw_notice *notice, bool for_opcontrol)
{
	put_share(out, notice);
	if (!*notice->subject) {
		xp_put_text(out, " of the stacks are cut short.");
		return;
	}

	const struct explanation *explanation = &explanations[notice->cause];
	const char *advice = for_opcontrol ? explanation->opcontrol : explanation->record;

	xp_put_format(out, " are cut in %s domain%s %s: %s.", part_of(notice->mode), notice->has_domain ? "" : "s",
		      notice->subject, explanation->why);
	if (advice)
		xp_put_format(out, " %s %s.", for_opcontrol ? "Run opcontrol with" : "Record with", advice);
}
