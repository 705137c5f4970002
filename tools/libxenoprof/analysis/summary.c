// SPDX-License-Identifier: GPL-2.0-or-later
/* Merges the events, domains and counts of recordings into one profile. */
#include "analysis/summary.h"

void xp_summary_begin_recording(struct xp_summary *summary, const struct xp_host *host)
{
	summary->host = host;
	for (size_t id = 0; id < XP_MAX_EVENTS; id++)
		summary->events[id] = XP_NONE;
	for (unsigned int id = 0; id < host->nr_events; id++)
		xp_summary_event(summary, (uint8_t)id);
}

static bool is_event_taken(const struct xp_summary *summary, uint32_t index)
{
	for (size_t id = 0; id < XP_MAX_EVENTS; id++)
		if (summary->events[id] == index)
			return true;
	return false;
}

/* Recordings share an event if it was set up alike. Two events of one recording stay apart. */
static uint32_t find_or_add_event(struct xp_summary *summary, const struct xp_host_event *event)
{
	struct xp_profile *profile = summary->profile;

	for (uint32_t index = 0; index < profile->events.count; index++) {
		const struct xp_host_event *known = &profile->events.items[index].event;

		if (known->period == event->period && known->modes == event->modes &&
		    !strcmp(known->name, event->name) && !is_event_taken(summary, index))
			return index;
	}

	struct xp_profile_event *added = xp_push(&profile->events);

	if (!added)
		return XP_NONE;
	added->event = *event;
	return (uint32_t)profile->events.count - 1;
}

uint32_t xp_summary_event(struct xp_summary *summary, uint8_t id)
{
	if (summary->events[id] != XP_NONE)
		return summary->events[id];

	struct xp_host_event event = summary->host->events[id];
	const uint32_t name = xp_strings_add(&summary->profile->strings, *event.name ? event.name : "samples");

	snprintf(event.name, sizeof(event.name), "%s", xp_profile_string(summary->profile, name));
	summary->events[id] = find_or_add_event(summary, &event);
	return summary->events[id];
}

uint32_t xp_summary_domain(struct xp_summary *summary, uint16_t id)
{
	struct xp_profile *profile = summary->profile;
	const uint32_t index = xp_intern(&summary->domain_ids, &id, sizeof(id));

	if (index == XP_NONE)
		return XP_NONE;
	if (index >= profile->domains.count && !xp_resize(&profile->domains, index + 1))
		return XP_NONE;
	profile->domains.items[index].id = id;
	profile->domains.items[index].is_own = id == summary->host->domain;
	return index;
}

static void add_domains(struct xp_summary *summary)
{
	struct xp_profile *profile = summary->profile;
	const bool introspects = xp_host_introspects(summary->host);

	xp_domain_names_add(&summary->names, summary->host);
	xp_each (known, &summary->host->domains) {
		const uint32_t index = xp_summary_domain(summary, known->id);

		if (index == XP_NONE)
			return;

		struct xp_profile_domain *domain = &profile->domains.items[index];

		domain->name = xp_strings_add(&profile->strings, xp_domain_name(&summary->names, known->id));
		domain->role = known->role;
		domain->type = known->type;
		domain->could_be_introspected = !introspects && known->id != summary->host->domain;
	}
}

static void add_counts(struct xp_counts *sum, const struct xp_counts *counts)
{
	sum->taken += counts->taken;
	sum->stored += counts->stored;
	sum->lost += counts->lost;
	sum->missed += counts->missed;
	sum->filtered += counts->filtered;
	sum->sampling_ns += counts->sampling_ns;
	sum->throttled_ns += counts->throttled_ns;
	sum->held_ns += counts->held_ns;
}

/* Returns for how long the recording sampled. */
static uint64_t add_cpus(struct xp_profile *profile, const struct xp_host *host, const struct xp_reader_summary *file)
{
	struct xp_counts sum = {0};
	uint64_t duration = 0;

	if (host->cpus.count > profile->cpus.count && !xp_resize(&profile->cpus, host->cpus.count))
		return 0;
	for (size_t cpu = 0; cpu < host->cpus.count; cpu++) {
		const struct xp_counts *counts = &host->cpus.items[cpu];

		profile->cpus.items[cpu].cpu = cpu;
		add_counts(&profile->cpus.items[cpu], counts);
		add_counts(&sum, counts);
		duration = MAX(duration, counts->sampling_ns);
	}

	/* Without final counts, all that is known to have been taken is what is here. */
	sum.stored = file->stored;
	if (!file->is_complete)
		sum.taken = sum.stored + sum.lost;
	add_counts(&profile->total, &sum);
	profile->duration_ns += duration;
	return duration;
}

static uint64_t time_in_range(const struct xp_reader_summary *file, struct xp_chunk_filter range, uint64_t duration)
{
	const uint64_t from = MAX(file->first_time, range.from);
	const uint64_t until = MIN(file->end_time, range.until);

	if (from == file->first_time && until == file->end_time)
		return duration;
	return until > from ? MIN(until - from, duration) : 0;
}

static void add_accounts(struct xp_summary *summary, struct xp_chunk_filter range, uint64_t duration)
{
	struct xp_profile *profile = summary->profile;
	const struct xp_host *host = summary->host;

	xp_usage_add_accounts(&profile->usage, host, range);
	xp_usage_add_settings(&profile->usage, host, summary->names.filter, range.until);
	if (duration && !host->accounts.times.count)
		profile->lacks_accounts = true;
	xp_add_cost(&profile->cost, &host->accounts.cost);
	if (host->accounts.cost.measured)
		profile->costed_ns += duration;
}

void xp_summary_end_recording(struct xp_summary *summary, const struct xp_reader_summary *file,
			      struct xp_chunk_filter range)
{
	struct xp_profile *profile = summary->profile;
	const struct xp_host *host = summary->host;

	add_domains(summary);

	const uint64_t duration = add_cpus(profile, host, file);

	profile->shown_ns += time_in_range(file, range, duration);
	add_accounts(summary, range, duration);
	if (host->flags & XP_HOST_MARKS_LATE)
		profile->marks_late = true;
	if (!file->is_complete)
		profile->is_complete = false;
	if (host->depth)
		profile->has_stacks = true;
	if (xp_host_has_kvm_guests(host))
		profile->has_kvm_guests = true;

	/* Where recordings differ in these, the last one speaks for all. */
	profile->has_idle = !(host->flags & (XP_HOST_NO_IDLE | XP_HOST_GUEST));
	profile->is_of_guest = host->flags & XP_HOST_GUEST;
	profile->arch = xp_host_arch(host);
	profile->source = host->source;
	profile->source_name = xp_strings_add(&profile->strings, host->source_name);
	profile->cpu_model = xp_strings_add(&profile->strings, host->cpu_model);
	/* On Arm it is the rate of the timer, which stamps the trace, and not of the CPU. */
	profile->cpu_khz = host->flags & XP_HOST_ARM64 ? 0 : host->cpu_khz;
	profile->image_filter = xp_strings_add(&profile->strings, host->image_filter);
	profile->separate = host->separate;
}

void xp_summary_free(struct xp_summary *summary)
{
	xp_domain_names_free(&summary->names);
	xp_interner_free(&summary->domain_ids);
}
