// SPDX-License-Identifier: GPL-2.0-or-later
/* Gives the one reason why a report is empty, and says what the recording does hold. */
#include <inttypes.h>

#include "output/empty_notices.h"

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long sentences go on in the next line. */
static const char *const reasons[XP_NR_NOTICE_KINDS] = {
	[XP_NOTICE_EMPTY_IDLE] = "every CPU was idle for the whole run.",
	[XP_NOTICE_EMPTY_LOST] = "every sample was lost.",
	[XP_NOTICE_EMPTY_NONE_TAKEN] = "no sample was taken, since what was sampled hardly ran. Raise -F, or record "
				       "while it is busy.",
	[XP_NOTICE_EMPTY_TOO_SHORT] =
		"the run was shorter than one period of the timer. Raise -F, or record for longer.",
	[XP_NOTICE_EMPTY_NO_EVENT] = "no sample was taken, since the event happened less often than its period.",
	[XP_NOTICE_EMPTY_MODES] = "every sample fell in a mode that the event leaves out.",
	[XP_NOTICE_EMPTY_IN_GUEST] = "this guest was given no samples. It gets them only while dom0 is sampling.",
	[XP_NOTICE_EMPTY_NEVER_STARTED] = "the recording holds no samples. Sampling was never started (opcontrol "
					  "--start), or nothing was written.",
	[XP_NOTICE_EMPTY_TIME] = "no sample falls in that range of time.",
	[XP_NOTICE_EMPTY_DOMAINS] = "the chosen domains did not run.",
	[XP_NOTICE_EMPTY_FILTERS] =
		"no sample passes the filters. A name must be given whole, or as a pattern such as '*fault*'.",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

bool xp_says_why_empty(enum xp_notice_kind kind)
{
	return reasons[kind];
}

/* The count is of all samples, and the total is the duration. The subject is the event, and found has the domains. */
void xp_put_about_emptiness(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	if (!xp_says_why_empty(notice->kind))
		return;
	xp_put_format(out, "The report is empty: %s", reasons[notice->kind]);
	if (!notice->count && !notice->total)
		return;

	xp_put_format(out, " The recording has %" PRIu64 " sample%s", notice->count, xp_plural(notice->count));
	if (*notice->subject)
		xp_put_format(out, " (%s)", notice->subject);
	if (notice->total)
		xp_put_format(out, " in a run of %.3f s", (double)notice->total / XP_NS_PER_SECOND);
	if (notice->count && *notice->found)
		xp_put_format(out, ", and the domain%s %s", strchr(notice->found, ',') ? "s" : "", notice->found);
	xp_put_text(out, ".");
}
