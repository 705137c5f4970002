// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds what a profile's figures leave out. */
#include <inttypes.h>

#include "analysis/caveats.h"

/* A few missed ticks are usual, and not worth a notice. */
enum { USUAL_MISSED_PERCENT = 5 };
enum { MAX_LISTED_DOMAINS = 8 };

void xp_check_recording(const struct xp_notifier *notifier, const struct xp_host *host,
			const struct xp_reader_summary *summary, const char *path)
{
	for (uint32_t i = 0; i < host->notes.entries.count; i++)
		xp_notify(notifier, xp_host_notice(host, i));
	if (!summary->is_complete)
		xp_notify(notifier, XP_NOTICE(UNFINISHED, .subject = path));
	if (host->source == XP_SOURCE_POLL)
		xp_notify(notifier, XP_NOTICE(POLL_MISSES_XEN));

	xp_each (cpu, &host->cpus) {
		char number[24];

		if (!cpu->error)
			continue;
		snprintf(number, sizeof(number), "%" PRIu64, cpu->cpu);
		xp_notify(notifier, XP_NOTICE(CPU_FAILED, .subject = number));
	}
	if (xp_lacks_frame_pointers(host))
		xp_notify(notifier, XP_NOTICE(NO_FRAME_POINTERS));
}

static void check_polling(const struct xp_profile *profile, const struct xp_notifier *notifier)
{
	const uint64_t period = profile->events.count ? profile->events.items[0].event.period : 0;
	const uint64_t missed_ns = profile->total.missed * period;

	xp_notify(notifier, XP_NOTICE(POLL_PAUSES, .count = profile->total.held_ns, .total = profile->duration_ns));
	if (xp_percent(missed_ns, profile->duration_ns) > USUAL_MISSED_PERCENT)
		xp_notify(notifier, XP_NOTICE(POLLS_MISSED, .count = missed_ns, .total = profile->duration_ns));
}

static void check_losses(const struct xp_profile *profile, const struct xp_notifier *notifier)
{
	const struct xp_counts *total = &profile->total;

	if (total->lost)
		xp_notify(notifier, XP_NOTICE(SAMPLES_LOST, .count = total->lost, .total = total->taken));
	if (total->throttled_ns)
		xp_notify(notifier, XP_NOTICE(THROTTLED, .count = total->throttled_ns, .total = total->sampling_ns));
	if (profile->source == XP_SOURCE_POLL)
		check_polling(profile, notifier);
	else if (total->missed > total->taken / (100 / USUAL_MISSED_PERCENT))
		xp_notify(notifier,
			  XP_NOTICE(TICKS_MISSED, .count = total->missed, .total = total->missed + total->taken));
}

static void check_stacks(const struct xp_profile *profile, const struct xp_notifier *notifier,
			 const struct xp_tally *tally, uint64_t busy)
{
	if (!profile->has_stacks)
		xp_notify(notifier, XP_NOTICE(NO_STACKS));
	xp_cuts_notify(&tally->cuts, busy, notifier);
	if (tally->unjoined)
		xp_notify(notifier, XP_NOTICE(STACKS_UNJOINED, .count = tally->unjoined, .total = busy));
	if (tally->approximate)
		xp_notify(notifier, XP_NOTICE(STACKS_APPROXIMATE, .count = tally->approximate, .total = busy));
	if (tally->guessed)
		xp_notify(notifier, XP_NOTICE(STACKS_GUESSED, .count = tally->guessed, .total = busy));
}

static enum xp_notice_kind why_none_taken(const struct xp_profile *profile)
{
	const struct xp_host_event *event = profile->events.count ? &profile->events.items[0].event : NULL;

	if (profile->is_of_guest)
		return XP_NOTICE_EMPTY_IN_GUEST;
	if (profile->total.filtered)
		return XP_NOTICE_EMPTY_MODES;
	if (event && event->source != XENOPROF_SOURCE_TIMER)
		return XP_NOTICE_EMPTY_NO_EVENT;
	if (event && profile->duration_ns < event->period)
		return XP_NOTICE_EMPTY_TOO_SHORT;
	return XP_NOTICE_EMPTY_NONE_TAKEN;
}

static enum xp_notice_kind why_empty(const struct xp_profile *profile, const struct xp_tally *tally, uint64_t idle)
{
	const struct xp_counts *total = &profile->total;

	if (!total->stored && total->lost)
		return XP_NOTICE_EMPTY_LOST;
	if (!total->stored && total->sampling_ns)
		return why_none_taken(profile);
	if (!total->stored)
		return XP_NOTICE_EMPTY_NEVER_STARTED;
	if (!tally->in_time)
		return XP_NOTICE_EMPTY_TIME;
	if (tally->in_time > idle)
		return XP_NOTICE_EMPTY_DOMAINS;
	return XP_NOTICE_EMPTY_IDLE;
}

/* The notice has what the recording does hold: its samples, its duration, its first event and its domains. */
static void notify_empty(const struct xp_profile *profile, const struct xp_notifier *notifier, enum xp_notice_kind kind)
{
	struct xp_buffer domains = {0};

	for (size_t i = 0; i < MIN(profile->domains.count, MAX_LISTED_DOMAINS); i++) {
		const struct xp_profile_domain *domain = &profile->domains.items[i];

		xp_put_format(&domains, "%s%u%s%s", i ? ", " : "", domain->id, domain->name ? " " : "",
			      xp_profile_string(profile, domain->name));
	}
	if (profile->domains.count > MAX_LISTED_DOMAINS)
		xp_put_text(&domains, ", ...");
	xp_notify(notifier, (struct xp_raw_notice){
				    .kind = kind,
				    .subject = profile->events.count ? profile->events.items[0].event.name : NULL,
				    .count = profile->total.stored,
				    .total = profile->duration_ns,
				    .found = xp_buffer_text(&domains),
			    });
	xp_buffer_free(&domains);
}

void xp_check_profile(const struct xp_profile *profile, const struct xp_query *query, const struct xp_tally *tally)
{
	const struct xp_notifier *notifier = &query->notifier;
	uint64_t busy = 0;
	uint64_t idle = 0;

	xp_each (item, &profile->events) {
		busy += item->busy;
		idle += item->idle;
	}
	xp_each (item, &profile->events)
		if (busy && !item->busy)
			xp_notify(notifier,
				  XP_NOTICE(EVENT_EMPTY, .subject = item->event.name, .total = item->event.period));
	check_losses(profile, notifier);
	if (!busy)
		notify_empty(profile, notifier, why_empty(profile, tally, idle));
	else if (!tally->in_rows)
		notify_empty(profile, notifier, XP_NOTICE_EMPTY_FILTERS);
	else if (tally->in_rows < busy)
		xp_notify(notifier, XP_NOTICE(FILTERED, .count = tally->in_rows, .total = busy));
	if (tally->in_rows && xp_query_has(query, XP_KEY_STACK))
		check_stacks(profile, notifier, tally, tally->in_rows);
	if (tally->lack_hypercall)
		xp_notify(notifier, XP_NOTICE(HYPERCALLS_UNKNOWN, .count = tally->lack_hypercall,
					      .total = tally->in_xen, .cause = profile->has_stacks));
}
