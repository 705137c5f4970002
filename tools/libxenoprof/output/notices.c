// SPDX-License-Identifier: GPL-2.0-or-later
/* The words for each notice that is found while reading. The larger groups have files of their own. */
#include <inttypes.h>

#include "output/code_notices.h"
#include "output/empty_notices.h"
#include "output/name_notices.h"
#include "output/notices.h"
#include "output/program_notices.h"
#include "output/sample_notices.h"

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

/* Each of these appends nothing for a notice of another kind. */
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

	xp_put_about_names(out, &notice);
	xp_put_about_programs(out, &notice);
	xp_put_about_samples(out, &notice);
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
