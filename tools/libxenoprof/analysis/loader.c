// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Adds up recordings. Each site is named once, and again only when a
 * sample falls outside the time for which those names hold.
 */
#include "oprofile/legacy/legacy.h"
#include "analysis/namer.h"
#include "analysis/sites.h"

enum { MOST_SITE_BYTES = 8 << 20, PREFETCH = 8 };

/* What the samples of one site go to. */
struct target {
	struct xp_span span;
	uint64_t pending; /* samples not yet added to the row */
	bool is_ready, has_symbol, has_callers;
	uint8_t mode, flags; /* the site's */
	struct xp_row_key key;
	uint32_t row;	 /* for key.of[XP_KEY_CPU] and [XP_KEY_VCPU] as they stand */
	uint32_t domain; /* in the profile, or XP_NONE if it is filtered out */
};

struct loader {
	struct xp_profile *profile;
	const struct xp_query *query;
	struct xp_overrides overrides;
	struct xp_list wanted;
	struct xp_interner rows, domain_ids;
	struct xp_tally tally;
	uint64_t origin;
	size_t nr_recordings, nr_done;

	/* Of the recording in hand. */
	struct xp_site_numbers sites;
	XP_VECTOR(struct target) targets; /* as numbered by sites */
	XP_VECTOR(uint32_t) counts;	  /* by the index in the batch */
	struct xp_namer namer;
	struct xp_host host;
	struct xp_resolver *resolver;
	uint32_t events[XP_MAX_EVENTS]; /* the profile's index + 1 */
};

static uint32_t domain_index(struct loader *loader, uint16_t id)
{
	struct xp_profile *profile = loader->profile;
	const uint32_t index = xp_intern(&loader->domain_ids, &id, sizeof(id));

	if (index == XP_NONE || (index == profile->domains.count && !xp_push(&profile->domains))) {
		profile->out_of_memory = true;
		return XP_NONE;
	}
	profile->domains.items[index].id = id;
	profile->domains.items[index].is_own = id == loader->host.domain;
	return index;
}

static bool is_wanted(const struct loader *loader, uint16_t id)
{
	const struct xp_host_domain *domain = xp_host_domain(&loader->host, id);

	xp_each (word, &loader->wanted.words)
		if (xp_domain_matches(*word, id, domain ? domain->name : NULL))
			return true;
	return !loader->wanted.words.count;
}

/* Recordings of one session directory share an event if it was set up alike. */
static uint32_t event_index(struct loader *loader, uint8_t id)
{
	struct xp_profile *profile = loader->profile;
	struct xp_host_event event = loader->host.events[id];

	if (loader->events[id])
		return loader->events[id] - 1;

	const uint32_t name = xp_profile_intern(profile, *event.name ? event.name : "samples");

	snprintf(event.name, sizeof(event.name), "%s", xp_profile_string(profile, name));
	for (uint32_t i = 0; i < profile->events.count && !loader->events[id]; i++) {
		const struct xp_host_event *known = &profile->events.items[i].event;
		bool taken = false;

		for (size_t other = 0; other < XP_MAX_EVENTS; other++)
			taken |= loader->events[other] == i + 1;
		if (!taken && known->period == event.period && known->modes == event.modes &&
		    !strcmp(known->name, event.name))
			loader->events[id] = i + 1;
	}
	if (loader->events[id])
		return loader->events[id] - 1;

	struct xp_profile_event *added = xp_push(&profile->events);

	profile->out_of_memory |= !added;
	if (!added)
		return 0;
	added->event = event;
	loader->events[id] = (uint32_t)profile->events.count;
	return loader->events[id] - 1;
}

static void name_site(struct loader *loader, const struct xp_site *site, uint64_t time, struct target *target)
{
	*target = (struct target){.span = XP_ALWAYS,
				  .row = XP_NONE,
				  .domain = XP_NONE,
				  .is_ready = true,
				  .has_callers = site->nr_frames > 1,
				  .mode = site->mode,
				  .flags = site->flags};
	target->key.of[XP_KEY_EVENT] = event_index(loader, site->event);
	if (site->mode == XENOPROF_MODE_IDLE)
		return;

	const uint32_t domain = domain_index(loader, site->domain);

	if (!is_wanted(loader, site->domain))
		return;
	target->domain = domain;
	target->has_symbol = xp_name_site(&loader->namer, site, time, &target->key, &target->span);
}

/* Add the site's samples so far to all that counts them. */
static void post(struct loader *loader, struct target *target)
{
	struct xp_profile *profile = loader->profile;
	struct xp_tally *tally = &loader->tally;
	const uint64_t samples = target->pending;
	const uint32_t event = target->key.of[XP_KEY_EVENT];

	if (!samples)
		return;
	target->pending = 0;
	tally->in_time += samples;
	if (target->mode == XENOPROF_MODE_IDLE)
		profile->events.items[event].idle += samples;
	if (target->domain == XP_NONE)
		return;

	struct xp_profile_domain *domain = &profile->domains.items[target->domain];

	loader->rows.entries.items[target->row].value += samples;
	profile->events.items[event].busy += samples;
	domain->samples[target->mode] += event ? 0 : samples;
	domain->named[target->mode] += event || !target->has_symbol ? 0 : samples;
	tally->stacks += target->has_callers ? samples : 0;
	tally->cut += target->flags & XP_STACK_CUT ? samples : 0;
	tally->unjoined += target->flags & XP_STACK_UNJOINED ? samples : 0;
	tally->guessed += target->flags & XP_STACK_GUESSED ? samples : 0;
	tally->approximate += target->flags & XP_STACK_APPROXIMATE ? samples : 0;
}

static bool retarget(struct loader *loader, const struct xp_site *site, const struct xp_sample *sample, uint32_t cpu,
		     uint32_t vcpu, struct target *target)
{
	post(loader, target);
	if (!target->is_ready || sample->time < target->span.from || sample->time > target->span.last)
		name_site(loader, site, sample->time, target);
	target->key.of[XP_KEY_CPU] = cpu;
	target->key.of[XP_KEY_VCPU] = vcpu;
	if (target->domain != XP_NONE)
		target->row = xp_intern(&loader->rows, &target->key, sizeof(target->key));
	return !loader->profile->out_of_memory && (target->domain == XP_NONE || target->row != XP_NONE);
}

static void retire_sites(struct loader *loader)
{
	xp_each (target, &loader->targets)
		post(loader, target);
	loader->targets.count = 0;
	xp_site_numbers_clear(&loader->sites);
}

/* A site whose names hold for the whole batch takes its samples at once. Leaves the counts of the other sites. */
static bool add_in_bulk(struct loader *loader, const struct xp_batch *batch)
{
	const uint32_t *numbers = loader->sites.of_batch.items;
	uint32_t *counts = loader->counts.items;
	bool is_all = true;

	memset(counts, 0, loader->counts.count * sizeof(*counts));
	xp_each (sample, &batch->samples)
		counts[sample->site]++;
	for (size_t i = 0; i < loader->counts.count; i++) {
		struct target *target = &loader->targets.items[numbers[i]];

		__builtin_prefetch(&loader->targets.items[numbers[MIN(i + PREFETCH, loader->counts.count - 1)]]);
		if (target->is_ready && target->span.from <= batch->first_time &&
		    target->span.last >= batch->last_time) {
			target->pending += counts[i];
			counts[i] = 0;
		}
		is_all &= !counts[i];
	}
	return is_all;
}

static bool add_batch(struct loader *loader, const struct xp_batch *batch, struct xp_chunk_filter filter)
{
	const struct xp_query_hooks *hooks = &loader->query->hooks;
	const uint32_t cpu_mask = loader->query->keys & XP_KEY_BIT(XP_KEY_CPU) ? UINT32_MAX : 0;
	const uint32_t vcpu_mask = loader->query->keys & XP_KEY_BIT(XP_KEY_VCPU) ? UINT32_MAX : 0;

	if (xp_site_numbers_size(&loader->sites) > MOST_SITE_BYTES)
		retire_sites(loader);
	if (!xp_number_sites(&loader->sites, batch) || !xp_resize(&loader->targets, loader->sites.count) ||
	    !xp_resize(&loader->counts, batch->entries.count))
		return false;

	const bool in_bulk = !hooks->sample && !cpu_mask && !vcpu_mask && batch->first_time >= filter.from &&
			     batch->last_time < filter.until;

	if (in_bulk && add_in_bulk(loader, batch))
		return true;

	xp_each (sample, &batch->samples) {
		if (in_bulk && !loader->counts.items[sample->site])
			continue;

		struct target *target = &loader->targets.items[loader->sites.of_batch.items[sample->site]];
		const uint32_t cpu = sample->cpu & cpu_mask, vcpu = sample->vcpu & vcpu_mask;

		if (sample->time < filter.from || (sample->time >= filter.until && filter.until != XP_FOREVER))
			continue;
		if ((!target->is_ready || sample->time < target->span.from || sample->time > target->span.last ||
		     target->key.of[XP_KEY_CPU] != cpu || target->key.of[XP_KEY_VCPU] != vcpu) &&
		    !retarget(loader, xp_batch_site(batch, sample->site), sample, cpu, vcpu, target))
			return false;
		target->pending++;
		if (hooks->sample && !target->key.of[XP_KEY_EVENT]) {
			const struct xp_site *site = xp_batch_site(batch, sample->site);

			if ((target->domain != XP_NONE || site->mode == XENOPROF_MODE_IDLE) &&
			    !hooks->sample(hooks->context, sample, site->domain, target->row))
				return false;
		}
	}
	return true;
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

static void add_host(struct loader *loader, const struct xp_reader_summary *summary)
{
	struct xp_profile *profile = loader->profile;
	const struct xp_host *host = &loader->host;
	struct xp_counts sum = {0};
	uint64_t duration = 0;

	xp_each (known, &host->domains) {
		const uint32_t index = domain_index(loader, known->id);

		if (index == XP_NONE)
			return;
		profile->domains.items[index].name = xp_profile_intern(profile, known->name);
		profile->domains.items[index].role = known->role;
		profile->domains.items[index].type = known->type;
		profile->domains.items[index].is_introspected = xp_was_introspected(&host->snapshots, known->id);
	}
	for (size_t cpu = 0; cpu < host->cpus.count; cpu++) {
		if (cpu == profile->cpus.count && !xp_push(&profile->cpus)) {
			profile->out_of_memory = true;
			return;
		}
		profile->cpus.items[cpu].cpu = cpu;
		add_counts(&profile->cpus.items[cpu], &host->cpus.items[cpu]);
		add_counts(&sum, &host->cpus.items[cpu]);
		duration = MAX(duration, host->cpus.items[cpu].sampling_ns);
	}

	/* Without final counts, all that is known to have been taken is what is here. */
	sum.stored = summary->stored;
	if (!summary->is_complete)
		sum.taken = sum.stored + sum.lost;
	add_counts(&profile->total, &sum);
	profile->duration_ns += duration;
	profile->is_complete &= summary->is_complete;
	profile->has_stacks |= host->depth != 0;
	profile->has_idle = !(host->flags & (XP_HOST_NO_IDLE | XP_HOST_GUEST));
	profile->unix_time = profile->unix_time ? profile->unix_time : host->unix_time;
	profile->is_ia64 = host->flags & XP_HOST_IA64;
	profile->source = xp_profile_intern(profile, host->source_name);
	profile->cpu_model = xp_profile_intern(profile, host->cpu_model);
	profile->image_filter = xp_profile_intern(profile, host->image_filter);
	profile->cpu_khz = host->cpu_khz;
	profile->separate = host->separate;
}

/* A chunk's header counts its idle samples, but not by event; and a hook wants their times. */
static uint64_t wanted_domain_bits(const struct loader *loader)
{
	uint64_t bits = 0, id;

	if (!loader->wanted.words.count || loader->host.nr_events > 1 || loader->query->hooks.sample)
		return UINT64_MAX;
	xp_each (domain, &loader->host.domains)
		bits |= is_wanted(loader, domain->id) ? XP_DOMAIN_BIT(domain->id) : 0;
	xp_each (word, &loader->wanted.words) {
		if (!xp_parse_number(*word, 10, XP_MAX_DOMAIN, &id))
			continue;
		/* Of a domain that no fact tells of, only the samples can say whether it is there. */
		if (!xp_host_domain(&loader->host, (uint16_t)id))
			return UINT64_MAX;
	}
	return loader->host.domains.count ? bits : UINT64_MAX;
}

static bool add_samples(struct loader *loader, struct xp_reader *reader, struct xp_error *error)
{
	const struct xp_query *query = loader->query;
	const struct xp_reader_summary *summary = xp_reader_summary(reader);
	const struct xp_batch *batch;

	if (loader->origin == XP_FOREVER)
		loader->origin = summary->first_time;

	const struct xp_chunk_filter filter = {query->from ? xp_saturating_sum(loader->origin, query->from) : 0,
					       xp_saturating_sum(loader->origin, query->until),
					       wanted_domain_bits(loader)};

	memset(loader->events, 0, sizeof(loader->events));
	loader->namer = (struct xp_namer){
		.profile = loader->profile, .query = query, .host = &loader->host, .resolver = loader->resolver};
	for (unsigned int id = 0; id < loader->host.nr_events; id++)
		event_index(loader, (uint8_t)id);
	while (xp_reader_next(reader, filter, &batch, error)) {
		if (!batch) {
			retire_sites(loader);

			const uint32_t event = summary->idle_skipped ? event_index(loader, 0) : XP_NONE;

			if (event < loader->profile->events.count)
				loader->profile->events.items[event].idle += summary->idle_skipped;
			loader->tally.in_time += summary->skipped;
			return true;
		}
		if (!add_batch(loader, batch, filter))
			return xp_no_memory(error);
		if (query->hooks.progress)
			query->hooks.progress((unsigned int)((100 * (double)loader->nr_done +
							      xp_percent(summary->stored, summary->indexed)) /
							     (double)loader->nr_recordings));
	}
	return false;
}

static bool ignore_fact(void *context, const struct xp_fact *fact)
{
	(void)context, (void)fact;
	return true;
}

static void tell_span(const struct xp_query *query, const struct xp_paths *paths)
{
	uint64_t first = XP_FOREVER, last = 0;
	struct xp_error unused;

	xp_each (path, &paths->names) {
		struct xp_reader *reader = xp_reader_open(*path, &(struct xp_reader_visitor){.fact = ignore_fact},
							  &(struct xp_notifier){0}, &unused);

		first = reader ? MIN(first, xp_reader_summary(reader)->first_time) : first;
		last = reader ? MAX(last, xp_reader_summary(reader)->last_time) : last;
		xp_reader_close(reader);
	}
	first = MIN(first, last);
	query->hooks.span(query->hooks.context, first, last);
}

static bool add_recording(struct loader *loader, const char *path, struct xp_error *error)
{
	const struct xp_notifier notifier = xp_profile_notifier(loader->profile);
	const struct xp_query_hooks *hooks = &loader->query->hooks;
	const struct xp_reader_visitor visitor = xp_host_visitor(&loader->host);
	struct xp_reader *reader = xp_reader_open(path, &visitor, &notifier, error);

	loader->resolver =
		reader ? xp_resolver_new(loader->profile, loader->query, &loader->host, &loader->overrides) : NULL;

	const bool ok = reader && (loader->resolver || xp_no_memory(error)) && add_samples(loader, reader, error) &&
			(!hooks->recording || hooks->recording(hooks->context, path, loader->resolver, error));

	if (ok) {
		add_host(loader, xp_reader_summary(reader));
		xp_note_recording(loader->profile, &loader->host, xp_reader_summary(reader), path);
	}
	xp_resolver_free(loader->resolver);
	xp_reader_close(reader);
	xp_host_free(&loader->host);
	return ok;
}

static bool check_domain(const struct loader *loader, const char *wanted, struct xp_error *error)
{
	struct xp_profile *profile = loader->profile;
	const uint32_t name = xp_profile_intern(profile, wanted);
	struct xp_buffer known = {0};
	bool found = false;

	xp_each (domain, &profile->domains) {
		found |= xp_domain_matches(wanted, domain->id, domain->name == name ? wanted : NULL);
		xp_put_format(&known, "%s%u%s%s", known.size ? ", " : "", domain->id, domain->name ? " " : "",
			      xp_profile_string(profile, domain->name));
	}
	if (!found)
		xp_set_error(error, XP_ERROR_TODO, "the recording has no domain '%s'. It has: %s", wanted,
			     known.size ? xp_buffer_text(&known) : "none");
	xp_buffer_free(&known);
	return found;
}

static bool finish(struct loader *loader, struct xp_error *error)
{
	struct xp_profile *profile = loader->profile;

	xp_each (word, &loader->wanted.words)
		if (!check_domain(loader, *word, error))
			return false;
	xp_each (kernel, &loader->overrides.kernels)
		if (!check_domain(loader, kernel->domain, error))
			return false;
	xp_each (guest, &loader->overrides.guest_roots)
		if (!check_domain(loader, guest->domain, error))
			return false;

	if (!xp_profile_take_rows(profile, &loader->rows))
		return xp_no_memory(error);
	profile->has_stacks |= loader->tally.stacks != 0;
	xp_note_totals(profile, loader->query, &loader->tally);
	return !profile->out_of_memory || xp_no_memory(error);
}

static bool load_recordings(struct xp_profile *profile, const struct xp_query *query, struct xp_error *error)
{
	struct loader *loader = calloc(1, sizeof(*loader));
	struct xp_paths paths = {0};

	if (!loader || profile->out_of_memory) {
		free(loader);
		return xp_no_memory(error);
	}
	loader->profile = profile;
	loader->query = query;
	loader->origin = XP_FOREVER;

	bool ok = (xp_list_split(&loader->wanted, query->domains) || xp_no_memory(error)) &&
		  xp_find_recordings(query->input, &paths, error) &&
		  xp_overrides_load(&loader->overrides, &query->images, error);

	for (char *const *other = query->other_inputs; ok && other && *other; other++)
		ok = xp_find_recordings(*other, &paths, error);
	if (ok && query->hooks.span)
		tell_span(query, &paths);
	loader->nr_recordings = paths.names.count;

	/* One unreadable recording must not hide the others of a session. */
	for (size_t i = 0, failures = 0; ok && i < paths.names.count; loader->nr_done = ++i)
		if (!add_recording(loader, paths.names.items[i], error)) {
			ok = !profile->out_of_memory && !query->hooks.recording && ++failures < paths.names.count;
			xp_profile_notice(profile, "Skipped: %s", error->message);
			profile->is_complete = false;
		}
	ok = ok && finish(loader, error);

	xp_paths_free(&paths);
	xp_overrides_free(&loader->overrides);
	xp_list_free(&loader->wanted);
	xp_interner_free(&loader->rows);
	xp_interner_free(&loader->domain_ids);
	xp_site_numbers_free(&loader->sites);
	free(loader->targets.items);
	free(loader->counts.items);
	free(loader);
	return ok;
}

bool xp_profile_load(struct xp_profile *profile, const struct xp_query *query, struct xp_error *error)
{
	struct xp_query actual = *query;
	char inside[PATH_MAX];

	xp_profile_init(profile);
	profile->has_symbols = query->keys & XP_KEY_BIT(XP_KEY_SYMBOL);
	if (xp_find_in_archive(query->input, inside)) {
		actual.input = inside;
		actual.images.symfs = query->images.symfs ? query->images.symfs : query->input;
	}
	return (xp_is_legacy_profile(actual.input) ? xp_legacy_load : load_recordings)(profile, &actual, error);
}
