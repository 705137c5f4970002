// SPDX-License-Identifier: GPL-2.0-or-later
/* Notices of what a profile's figures leave out, and of why it may be empty. */
#include <inttypes.h>

#include "analysis/profile.h"

void xp_profile_add_notes(struct xp_profile *profile, const struct xp_host *host, const char *about)
{
	for (uint32_t i = 0; i < host->notes.entries.count; i++)
		if (strstr(xp_host_notice(host, i).text, about))
			xp_profile_notice(profile, "%s", xp_host_notice(host, i).text);
}

void xp_note_recording(struct xp_profile *profile, const struct xp_host *host, const struct xp_reader_summary *summary,
		       const char *path)
{
	xp_profile_add_notes(profile, host, "");
	if (!summary->is_complete)
		xp_profile_notice(
			profile,
			"%s has no final counts: it is still being written, is cut, or its recorder was killed. "
			"Its last samples may be missing.",
			path);
	if (host->source == XP_SOURCE_POLL)
		xp_profile_notice(
			profile,
			"Xen's own functions cannot be seen by polling: its work for a guest is filed under the "
			"guest's code that caused it. The xenoprof extension shows them (docs/install.md).");
	xp_each (cpu, &host->cpus)
		if (cpu->error)
			xp_profile_notice(profile,
					  "CPU %" PRIu64
					  " came online with counters that could not be used, and took no samples.",
					  cpu->cpu);
	if (host->depth && host->source == XP_SOURCE_XEN && !(host->flags & (XP_HOST_FRAME_POINTERS | XP_HOST_GUEST)))
		xp_profile_notice(profile,
				  "This Xen has no frame pointers, so its functions have no callers within Xen. "
				  "Build it with CONFIG_FRAME_POINTER=y.");
}

static void note_polling(struct xp_profile *profile)
{
	const uint64_t period = profile->events.count ? profile->events.items[0].event.period : 0;
	const double missed = xp_percent(profile->total.missed * period, profile->duration_ns);

	xp_profile_notice(profile, "To be read, guests' vCPUs were held for at most %.3f s in all, in a run of %.1f s.",
			  (double)profile->total.held_ns / 1e9, (double)profile->duration_ns / 1e9);
	if (missed > 5)
		xp_profile_notice(profile,
				  "%.0f%% of the rounds of polling were missed, so guests are undercounted beside "
				  "dom0. Use a lower -F.",
				  missed);
}

static void note_losses(struct xp_profile *profile)
{
	const struct xp_counts *total = &profile->total;

	if (total->lost)
		xp_profile_notice(profile,
				  "%" PRIu64 " samples (%.1f%%) were lost because the recorder fell behind. Sample "
				  "less often, or give it more CPU time.",
				  total->lost, xp_percent(total->lost, total->taken));
	if (total->throttled_ns)
		xp_profile_notice(profile,
				  "To protect the host, sampling was throttled for %.3f CPU-seconds (%.1f%% of the "
				  "run), so the busiest "
				  "stretches are undercounted. Use a longer period.",
				  (double)total->throttled_ns / 1e9,
				  xp_percent(total->throttled_ns, total->sampling_ns));
	if (!strcmp(xp_profile_string(profile, profile->source), "poll"))
		note_polling(profile);
	else if (total->missed > total->taken / 20)
		xp_profile_notice(profile,
				  "%.0f%% of the timer's ticks never fired: the CPUs had interrupts off, were stalled, "
				  "or were throttled.",
				  xp_percent(total->missed, total->missed + total->taken));
}

static void note_stacks(struct xp_profile *profile, const struct xp_tally *tally, uint64_t busy)
{
	if (!profile->has_stacks)
		xp_profile_notice(profile,
				  "The recording has no call stacks. Record with -g, or opcontrol --callgraph=DEPTH.");
	if (tally->cut)
		xp_profile_notice(
			profile,
			"%.1f%% of the stacks are cut short: too deep, unreadable, 32-bit, without unwind tables, "
			"or of a passive domain without --guest-stacks.",
			xp_percent(tally->cut, busy));
	if (tally->unjoined)
		xp_profile_notice(profile,
				  "%.1f%% of the stacks end in Xen, because the guest had moved on before its stack "
				  "could be read.",
				  xp_percent(tally->unjoined, busy));
	if (tally->approximate)
		xp_profile_notice(profile,
				  "%.1f%% of the stacks are approximate: they were read while the guest ran on.",
				  xp_percent(tally->approximate, busy));
	if (tally->guessed)
		xp_profile_notice(profile,
				  "%.1f%% of the stacks follow frame pointers with no unwind tables to confirm them; "
				  "a function that keeps none hides its caller.",
				  xp_percent(tally->guessed, busy));
}

static void explain_emptiness(struct xp_profile *profile, const struct xp_query *query, const struct xp_tally *tally,
			      uint64_t idle)
{
	const char *reason = "every CPU was idle for the whole run";

	if (!profile->total.stored && profile->total.lost)
		reason = "every sample was lost";
	else if (!profile->total.stored && profile->total.sampling_ns)
		reason = "no sample was taken. The run was shorter than one period, the event never happened, nothing "
			 "that was chosen ran, or this "
			 "is a guest and dom0 was not sampling";
	else if (!profile->total.stored)
		reason = "the recording holds no samples. Sampling was never started (opcontrol --start), or nothing "
			 "was written";
	else if (!tally->in_time)
		reason = "no sample falls in that range of time";
	else if (query->domains && tally->in_time > idle)
		reason = "the chosen domains did not run";
	xp_profile_notice(profile, "The report is empty: %s.", reason);
}

void xp_put_naming_hint(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_profile_domain *domain,
			unsigned int mode)
{
	if (profile->is_legacy)
		xp_put_format(out, "add --symfs DIR, with the binaries and their debug files");
	else if (domain->role == XENOPROF_ROLE_UNLISTED && domain->type)
		xp_put_format(out, "add it to --domains");
	else if (mode == XENOPROF_MODE_XEN)
		xp_put_format(out, domain->named[mode] ? "they lie outside Xen's functions" : "add --xen XEN_SYMS");
	else if (domain->is_own)
		xp_put_format(out, mode == XENOPROF_MODE_USER ? "install the programs' debug symbols"
							      : "record as root; BPF programs and padding have none");
	else if (mode == XENOPROF_MODE_KERNEL && domain->is_introspected)
		xp_put_format(out, "BPF programs and padding have none");
	else if (mode == XENOPROF_MODE_KERNEL && domain->named[mode])
		xp_put_format(out, "they lie outside that file; for modules, record with --introspect");
	else if (mode == XENOPROF_MODE_KERNEL)
		xp_put_format(out, "record with --introspect, or add --image %u=FILE", domain->id);
	else
		xp_put_format(out, "%sadd --guest-root %u=DIR",
			      domain->is_introspected ? "" : "record with --introspect, and ", domain->id);
}

void xp_note_totals(struct xp_profile *profile, const struct xp_query *query, const struct xp_tally *tally)
{
	uint64_t busy = 0, idle = 0;

	xp_each (event, &profile->events) {
		busy += event->busy;
		idle += event->idle;
	}
	xp_each (event, &profile->events)
		if (busy && !event->busy)
			xp_profile_notice(profile,
					  "%s has no samples here: it did not happen %" PRIu64
					  " times, or this CPU does not count it.",
					  event->event.name, event->event.period);
	note_losses(profile);
	if (!busy)
		explain_emptiness(profile, query, tally, idle);
	else if (query->keys & XP_KEY_BIT(XP_KEY_STACK))
		note_stacks(profile, tally, busy);
}
