// SPDX-License-Identifier: GPL-2.0-or-later
/* From each recording's own clock, and the query's range of it, to times in the run. */
#include "analysis/run.h"
#include "host/domain_choice.h"

/* A recorder may take a while to finish after sampling has stopped. */
static uint64_t end_of_sampling(const struct xp_reader_summary *summary)
{
	const uint64_t by_counts = xp_saturating_sum(summary->first_time, summary->sampling_ns);
	const uint64_t end = summary->sampling_ns ? MIN(summary->end_time, by_counts) : summary->end_time;

	return MAX(end, xp_saturating_sum(summary->last_time, 1));
}

static void add_part(struct xp_run *run, const struct xp_reader_summary *summary, const struct xp_placing *placing)
{
	const uint64_t from = MAX(summary->first_time, placing->filter.from);
	const uint64_t until = MIN(end_of_sampling(summary), placing->filter.until);
	struct xp_interval *part = from <= until ? xp_push(&run->parts) : NULL;

	run->origin = MIN(run->origin, placing->start_in_run);
	if (placing->filter.until != XP_FOREVER)
		run->is_cut_short = true;
	if (!part)
		return;
	part->from = xp_time_in_run(placing, from);
	part->until = xp_time_in_run(placing, until);
	run->span.from = MIN(run->span.from, part->from);
	run->span.until = MAX(run->span.until, part->until);
}

void xp_tell_run(const struct xp_query_hooks *hooks, const struct xp_input *input)
{
	const struct xp_selection *selection = &input->selection;
	const struct xp_host_event *event = &input->host.events[0];
	struct xp_run run = {
		.origin = XP_FOREVER,
		.span.from = XP_FOREVER,
		.tick_ns = event->source == XENOPROF_SOURCE_TIMER ? event->period : 0,
	};

	xp_each (part, &selection->parts) {
		struct xp_reader *reader = xp_reader_open_part(&(*part)->recording, NULL, NULL, NULL);
		struct xp_placing placing;

		if (reader && xp_selection_place(selection, *part, xp_reader_summary(reader), &placing, NULL))
			add_part(&run, xp_reader_summary(reader), &placing);
		xp_reader_close(reader);
	}
	run.span.from = MIN(run.span.from, run.span.until);
	if (selection->has_origin)
		run.origin = selection->origin.time;
	hooks->run(hooks->context, &run);
	free(run.parts.items);
}

void xp_tell_state(const struct xp_query_hooks *hooks, const struct xp_input *input, struct xp_state_time time)
{
	const uint64_t since = MAX(time.since, input->placing.filter.from);
	const uint64_t until = MIN(time.until, input->placing.filter.until);

	if (!hooks->state || !time.ns || since >= until)
		return;
	if (!xp_domain_filter_accepts_on(&input->domains, &input->host, time.domain))
		return;
	time.ns = (uint64_t)((unsigned __int128)time.ns * (until - since) / (time.until - time.since));
	time.since = xp_time_in_run(&input->placing, since);
	time.until = xp_time_in_run(&input->placing, until);
	if (time.since < time.until)
		hooks->state(hooks->context, &time);
}

void xp_tell_accounts(const struct xp_query_hooks *hooks, const struct xp_input *input)
{
	xp_each (span, &input->host.accounts.times) {
		struct xp_state_time time = {
			.since = span->until - span->span,
			.until = span->until,
			.domain = (uint16_t)span->domain,
			.vcpu = (uint16_t)span->vcpu,
			.is_estimated = span->flags & XP_TIMES_ESTIMATED,
			.lacks_waits = !(span->flags & XP_TIMES_HAS_WAITS),
		};
		const uint8_t nr_known = time.lacks_waits ? XP_STATE_RUNNING + 1 : XP_NR_STATES;
		uint64_t times[XP_NR_STATES];

		xp_split_span(span, XP_EVERY_CHUNK, times);
		for (time.state = 0; time.state < nr_known; time.state++) {
			time.ns = times[time.state];
			xp_tell_state(hooks, input, time);
		}
	}
}
