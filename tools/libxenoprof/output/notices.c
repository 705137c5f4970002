// SPDX-License-Identifier: GPL-2.0-or-later
/* The words for each notice that is found while reading. */
#include <inttypes.h>

#include "output/code_notices.h"
#include "output/cut_notices.h"
#include "output/empty_notices.h"
#include "output/notices.h"
#include "output/program_notices.h"
#include "resolve/unnamed.h"
#include "symbols/symbols.h"

/* Those that have no name or figure in them. */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma): long sentences go on in the next line. */
static const char *const plain_sentences[XP_NR_NOTICE_KINDS] = {
	[XP_NOTICE_XEN_UNNAMED] = "Xen's functions have no names. To name them, add --xen XEN_SYMS.",
	[XP_NOTICE_XEN_HIDDEN] =
		"dom0 hides Xen's addresses from this domain (--hide-xen), so Xen's work is only counted.",
	[XP_NOTICE_GUEST_PROGRAMS_UNNAMED] = "Programs inside guests have no names. Record with --introspect, or under "
					     "Xen make the guest an active domain.",
	[XP_NOTICE_GUEST_PROCESS_UNSEEN] = "Some of a guest's samples have no process: its task could not be read when "
					   "they were taken, and no two "
					   "looks at the guest agree on one.",
	[XP_NOTICE_POLL_MISSES_XEN] =
		"Xen's own functions cannot be seen by polling: its work for a guest is filed under "
		"the guest's code that caused it. To see them, with no reboot: " XP_LIVE_PATCH_COMMAND,
	[XP_NOTICE_NO_FRAME_POINTERS] = "This Xen has no frame pointers, so its functions have no callers within Xen. "
					"Build it with CONFIG_FRAME_POINTER=y.",
	[XP_NOTICE_NO_STACKS] = "The recording has no call stacks. Record with -g, or opcontrol --callgraph=DEPTH.",
	[XP_NOTICE_CLOCK_ASSUMED] =
		"The file does not give the clock rate, so 2.4 GHz is assumed. For true times, give "
		"--cpu-hz, from cpu_mhz in xl info.",
	[XP_NOTICE_EXITS_NO_GUEST] = "There are no exits: no guest ran during the recording.",
	[XP_NOTICE_EXITS_NO_HVM] = "There are no exits: only PVH and HVM guests make them, and none ran.",
	[XP_NOTICE_EXITS_UNPAIRED] = "No exit that was chosen has both its ends in the trace.",
	[XP_NOTICE_EXITS_NOT_TRACED] =
		"There are no exits or hypercalls: --waits does not trace them. Record with --exits.",
	[XP_NOTICE_HYPERCALLS_UNTIMED] =
		"A stock Xen does not trace the end of a PV hypercall. \"At most\" runs to the vCPU's next event, and "
		"so has the guest's own time too. For true times, record with --exits --live-patch.",
	[XP_NOTICE_WAITS_NO_GUEST] = "There are no waits: no guest ran during the recording.",
	[XP_NOTICE_WAITS_NOT_TRACED] = "The trace has no change of any vCPU's run state. Give xentrace the events of "
				       "the scheduler: -e 0x21000.",
	[XP_NOTICE_AFFINITY_ASSUMED] = "The input does not say which CPUs each vCPU may use, so those that it ran on "
				       "are taken for them.",
	[XP_NOTICE_POLL_ADDS_WAITS] = "Each poll pauses a vCPU for a moment, and adds a short wait. For less of that, "
				      "record with --live-patch, or with a low -F.",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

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

/* Each of these appends nothing for a notice of another kind. */
static void put_about_names(struct xp_buffer *out, const struct xp_raw_notice *notice)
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
		xp_put_format(
			out,
			"Domain %u's kernel was still booting, was replaced, or hides its entry point as Linux 4.19 "
			"does under KPTI, so its address is unknown and %s was not used.",
			domain, file);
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

static void put_about_samples(struct xp_buffer *out, const struct xp_raw_notice *notice)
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

static void put_about_files(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	switch (notice->kind) {
	case XP_NOTICE_INPUT_SKIPPED:
		xp_put_format(out, "Skipped: %s", notice->found);
		break;
	case XP_NOTICE_DAY_ASSUMED:
		xp_put_format(out,
			      "The input covers %s, so that time of day was taken to be on its last day. For another, "
			      "give a date.",
			      notice->found);
		break;
	case XP_NOTICE_TIME_OUTSIDE:
		xp_put_format(out, "The input covers %s, and has nothing of the time that was asked for.",
			      notice->found);
		break;
	case XP_NOTICE_DOMAINS_MERGED:
		xp_put_format(
			out,
			"Domain %u has different names in different recordings, and they are added up. To see one "
			"alone, give its name to --domain.",
			notice->domain);
		break;
	case XP_NOTICE_UNFINISHED:
		xp_put_format(out,
			      "%s has no final counts: it is still being written, is cut, or its recorder was killed. "
			      "Its last samples may be missing.",
			      notice->subject);
		break;
	case XP_NOTICE_VENDOR_ASSUMED:
		xp_put_format(out,
			      "The file does not name the CPU's vendor; from its exit codes, %s is assumed. If that is "
			      "wrong, give --vendor.",
			      notice->found);
		break;
	case XP_NOTICE_TRACE_GAPS:
		xp_put_format(out,
			      "The trace has %" PRIu64 " gaps, in which %" PRIu64
			      " records were lost. Nothing is timed across them.",
			      notice->count, notice->total);
		break;
	case XP_NOTICE_TRACE_CORRUPT:
		xp_put_format(out, "%" PRIu64 " bytes of the trace are cut or corrupt, and were skipped.",
			      notice->count);
		break;
	default:
		break;
	}
}

/* What was before is expected, or the total. */
static void put_about_diffs(struct xp_buffer *out, const struct xp_raw_notice *notice)
{
	switch (notice->kind) {
	case XP_NOTICE_EVENTS_DIFFER:
		xp_put_format(
			out,
			"The two count different events, %s and %s, so their shares may differ for that reason alone.",
			notice->expected, notice->found);
		break;
	case XP_NOTICE_SOURCES_DIFFER:
		xp_put_format(out, "The two cannot be compared: their sources, %s and %s, do not see the same code.",
			      notice->expected, notice->found);
		break;
	case XP_NOTICE_DURATIONS_DIFFER:
		xp_put_format(out,
			      "The runs took %.1f s and %.1f s, so their CPU times can be compared only if both did "
			      "the same work.",
			      (double)notice->total / XP_NS_PER_SECOND, (double)notice->count / XP_NS_PER_SECOND);
		break;
	case XP_NOTICE_CPUS_DIFFER:
		xp_put_format(out, "The two ran on different CPUs, %s and %s, so their CPU times cannot be compared.",
			      notice->expected, notice->found);
		break;
	case XP_NOTICE_TOO_FEW_TO_COMPARE:
		xp_put_format(out, "Its %" PRIu64 " busy samples are too few to compare. Record for longer.",
			      notice->count);
		break;
	default:
		break;
	}
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

/* Returns the sentence, which is not yet safe. It may lie in the buffer. */
static const char *word(struct xp_raw_notice notice, const struct xp_wording *wording, struct xp_buffer *out)
{
	if (notice.text)
		return notice.text;

	notice.subject = or_empty(notice.subject);
	notice.found = or_empty(notice.found);
	notice.expected = or_empty(notice.expected);
	out->size = 0;
	if (wording && wording->put(wording->context, &notice, out))
		return xp_buffer_text(out);
	if (plain_sentences[notice.kind])
		return plain_sentences[notice.kind];

	put_about_names(out, &notice);
	xp_put_about_programs(out, &notice);
	put_about_samples(out, &notice);
	put_about_files(out, &notice);
	xp_put_about_code(out, &notice);
	put_about_diffs(out, &notice);
	xp_put_about_emptiness(out, &notice);
	return xp_buffer_text(out);
}

/* A name from a guest may be very long, so a line is cut to the length of a message. */
static void make_line(char line[XP_MESSAGE_SIZE], const struct xp_raw_notice *notice, const char *sentence)
{
	const bool names_input = notice->input && strncmp(sentence, notice->input, strlen(notice->input)) != 0;
	struct xp_buffer whole = {0};

	if (names_input)
		xp_put_format(&whole, "%s: %s", notice->input, sentence);
	xp_copy_safe(line, XP_MESSAGE_SIZE, names_input ? xp_buffer_text(&whole) : sentence);
	xp_buffer_free(&whole);
}

uint32_t xp_word_notice(struct xp_raw_notice notice, struct xp_strings *lines)
{
	struct xp_buffer text = {0};
	char line[XP_MESSAGE_SIZE];

	make_line(line, &notice, word(notice, NULL, &text));
	xp_buffer_free(&text);
	return xp_strings_add(lines, line);
}

void xp_tell_notices(const struct xp_notices *notices, const struct xp_wording *wording,
		     const struct xp_listeners *listeners)
{
	const struct xp_listeners whole_only = {.whole = listeners->whole};
	struct xp_strings lines = {0};
	struct xp_buffer text = {0};

	for (uint32_t i = 0; i < xp_notices_count(notices); i++) {
		const uint32_t nr_lines = xp_strings_count(&lines);
		struct xp_raw_notice notice = xp_notices_get(notices, i);
		char line[XP_MESSAGE_SIZE];

		make_line(line, &notice, word(notice, wording, &text));
		notice.text = line;
		xp_strings_add(&lines, line);

		const bool is_new_line = xp_strings_count(&lines) > nr_lines;
		const struct xp_notifier user = xp_user_notifier(is_new_line ? listeners : &whole_only);

		xp_notify(&user, notice);
	}
	xp_strings_free(&lines);
	xp_buffer_free(&text);
}
