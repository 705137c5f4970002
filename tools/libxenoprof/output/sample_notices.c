// SPDX-License-Identifier: GPL-2.0-or-later
/* Says what is wrong with the samples or their stacks, and what would mend it. */
#include <inttypes.h>

#include "output/cut_notices.h"
#include "output/sample_notices.h"

void xp_put_about_samples(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	const double percent = xp_percent(notice->count, notice->total);
	const double seconds = (double)notice->count / XP_NS_PER_SECOND;

	switch (notice->kind) {
	case XP_NOTICE_SAMPLES_LOST:
		xp_put_format(out,
			      "%" PRIu64 " samples (%.1f%%) were lost because the recorder fell behind. Sample less "
			      "often, or give it more CPU time or --ring-memory.",
			      notice->count, percent);
		break;
	case XP_NOTICE_THROTTLED:
		xp_put_format(
			out,
			"To protect the host, sampling was throttled for %.3f CPU-seconds (%.1f%% of the run), so "
			"the busiest stretches are undercounted. Use a longer period.",
			seconds, percent);
		break;
	case XP_NOTICE_TICKS_MISSED:
		xp_put_format(out,
			      "%.0f%% of the timer's ticks never fired: the CPUs had interrupts off, were stalled, or "
			      "were throttled.",
			      percent);
		break;
	case XP_NOTICE_POLL_PAUSES:
		xp_put_format(out, "To be read, guests' vCPUs were held for at most %.3f s in all, in a run of %.1f s.",
			      seconds, (double)notice->total / XP_NS_PER_SECOND);
		break;
	case XP_NOTICE_POLLS_MISSED:
		xp_put_format(
			out,
			"%.0f%% of the rounds of polling were missed, so guests are undercounted beside dom0. Use "
			"a lower -F.",
			percent);
		break;
	case XP_NOTICE_CPU_FAILED:
		xp_put_format(out,
			      "CPU %s took no samples for a part of the run: it came online with counters that could "
			      "not be used, or a guest with vpmu took them.",
			      notice->subject);
		break;
	case XP_NOTICE_EVENT_EMPTY:
		xp_put_format(out,
			      "%s has no samples here: it did not happen %" PRIu64
			      " times, or this CPU does not count it.",
			      notice->subject, notice->total);
		break;
	case XP_NOTICE_EVENTS_OMITTED:
		xp_put_format(out, "Only the first event, %s, is shown.", notice->subject);
		break;
	case XP_NOTICE_TRACE_UNREAD:
		xp_put_format(out, "Exits and waits are left out: %s", notice->found);
		break;
	case XP_NOTICE_EXPORT_LARGE:
		xp_put_format(
			out,
			"With its %" PRIu64 " slices the trace is large, and a viewer may not open it.%s Choose less "
			"with --time or --domain, or use --format firefox, which is much smaller.",
			notice->count,
			notice->cause ? " Those of functions are left out; the samples have all the stacks." : "");
		break;
	case XP_NOTICE_EXPORT_DENSE:
		xp_put_text(out,
			    "Of a trace, the Firefox Profiler takes only 2,000 samples a second for each CPU, and this "
			    "one has more. For that viewer, use --format firefox.");
		break;
	case XP_NOTICE_FILTERED:
		xp_put_format(out,
			      "The filters keep %" PRIu64 " of the %" PRIu64
			      " busy samples (%.1f%%). Shares are of them all.",
			      notice->count, notice->total, percent);
		break;
	case XP_NOTICE_HYPERCALLS_UNKNOWN:
		xp_put_format(out, "For %.1f%% of the samples in Xen the hypercall is not known: %s", percent,
			      notice->cause
				      ? "their stacks have a gap or an unnamed function, or end in the dispatcher."
				      : "it is found on the stack. Record with -g.");
		break;
	case XP_NOTICE_STACKS_CUT:
		xp_put_about_cuts(out, notice, false);
		break;
	case XP_NOTICE_STACKS_UNJOINED:
		xp_put_format(out,
			      "%.1f%% of the stacks end in Xen, because the guest had moved on before its stack could "
			      "be read.",
			      percent);
		break;
	case XP_NOTICE_STACKS_APPROXIMATE:
		xp_put_format(out, "%.1f%% of the stacks are approximate: they were read while the guest ran on.",
			      percent);
		break;
	case XP_NOTICE_STACKS_GUESSED:
		xp_put_format(out,
			      "%.1f%% of the stacks pass through code with no unwind tables. There they follow frame "
			      "pointers, or what the instructions show, and a caller may be missing.",
			      percent);
		break;
	default:
		break;
	}
}
