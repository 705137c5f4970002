// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Adds the samples of recordings up into a profile's rows.
 *
 * Many samples share a site, so each site is named once and then only counted. It is named again when a sample falls
 * outside the time for which those names hold, as after an exec.
 */
#include "analysis/caveats.h"
#include "analysis/input.h"
#include "analysis/namer.h"
#include "analysis/run.h"
#include "analysis/sites.h"
#include "analysis/summary.h"
#include "host/domain_choice.h"
#include "resolve/served.h"

enum { MAX_SITE_BYTES = 8 << 20, PREFETCH_DISTANCE = 8 };

/* A site that has been named, and the samples that it has had since. */
struct named_site {
	struct xp_span span; /* the times at which the names hold */
	uint64_t pending;    /* samples not yet added to the row */
	bool is_named, has_callers;
	struct xp_leaf_status leaf;
	uint8_t mode, flags; /* the site's */
	struct xp_stack_flaws flaws;
	struct xp_row_key key;
	uint32_t row;	 /* the id of the row of that key; XP_NONE if it is idle or filtered out */
	uint32_t domain; /* an index into the profile's; XP_NONE if it is idle, or its domain is not chosen */
	uint32_t own;	 /* such an index if it is of a recorder's domain that may serve guests, chosen or not */
	uint32_t served; /* likewise, the guest that it is for */
	enum xp_backend backend;
};

/* The state of one load. */
struct loader {
	struct xp_profile *profile;
	const struct xp_query *query;
	struct xp_input input;
	struct xp_summary summary;
	struct xp_interner rows;  /* keys, and their samples */
	XP_VECTOR(uint64_t) late; /* by row */
	struct xp_tally tally;

	/* Of the recording in hand. */
	struct xp_site_numbers numbers;
	XP_VECTOR(struct named_site) sites; /* by those numbers */
	XP_VECTOR(uint32_t) batch_counts;   /* the samples of each site of the batch */
	struct xp_namer namer;
};

/* Returns the domain that the site's work is for. */
static uint16_t note_served(struct loader *loader, const struct xp_site *site, uint64_t time, struct named_site *named)
{
	const struct xp_host *host = &loader->input.host;
	const struct xp_served served = xp_resolve_served(host, site, time, &named->span);

	if (site->domain != host->domain || !xp_may_have_backends(host))
		return served.domain;
	named->own = xp_summary_domain(&loader->summary, site->domain);
	if (served.domain != site->domain)
		named->served = xp_summary_domain(&loader->summary, served.domain);
	named->backend = served.kind;
	return served.domain;
}

/* In a report by served, choosing a guest also chooses the work that is done for it. */
static bool is_chosen(const struct loader *loader, uint16_t domain, uint16_t served)
{
	const struct xp_input *input = &loader->input;

	if (xp_domain_filter_accepts_on(&input->domains, &input->host, domain))
		return true;
	return xp_query_has(loader->query, XP_KEY_SERVED) &&
	       xp_domain_filter_accepts_on(&input->domains, &input->host, served);
}

static void name_site(struct loader *loader, const struct xp_site *site, uint64_t time, struct named_site *named)
{
	*named = (struct named_site){
		.span = XP_ALWAYS,
		.is_named = true,
		.has_callers = site->nr_frames > 1,
		.mode = site->mode,
		.flags = site->flags,
		.key.of[XP_KEY_EVENT] = xp_summary_event(&loader->summary, site->event),
		.row = XP_NONE,
		.domain = XP_NONE,
		.own = XP_NONE,
		.served = XP_NONE,
	};
	if (site->mode == XENOPROF_MODE_IDLE)
		return;

	/* A domain that is filtered out is listed all the same. */
	const uint32_t domain = xp_summary_domain(&loader->summary, site->domain);
	const uint16_t served = note_served(loader, site, time, named);

	if (!is_chosen(loader, site->domain, served))
		return;
	named->domain = domain;
	named->key.of[XP_KEY_SERVED] = served;
	if (xp_query_has(loader->query, XP_KEY_STACK))
		named->flaws = xp_find_stack_flaws(&loader->input.host, site);
	named->leaf = xp_name_site(&loader->namer, site, time, &named->key, &named->span);
}

static void tally_stacks(struct xp_tally *tally, const struct named_site *named, uint16_t domain, uint64_t samples)
{
	if (named->has_callers)
		tally->with_callers += samples;
	xp_cuts_add(&tally->cuts, domain, named->flaws, samples);
	if (named->flags & XP_STACK_UNJOINED)
		tally->unjoined += samples;
	if (named->flags & XP_STACK_GUESSED)
		tally->guessed += samples;
	if (named->flags & XP_STACK_APPROXIMATE)
		tally->approximate += samples;
}

static void tally_served(struct xp_profile *profile, const struct named_site *named, uint64_t samples)
{
	struct xp_profile_domain *own = &profile->domains.items[named->own];

	own->in_own[named->mode] += samples;
	if (named->served == XP_NONE)
		return;
	own->lent[named->mode] += samples;
	profile->domains.items[named->served].served[named->backend] += samples;
}

static void tally_late(struct loader *loader, uint32_t row, uint64_t samples)
{
	if (row < loader->late.count || xp_resize(&loader->late, row + 1))
		loader->late.items[row] += samples;
}

static void add_to_row(struct loader *loader, const struct named_site *named, uint16_t domain, uint64_t samples)
{
	loader->rows.entries.items[named->row].value += samples;
	loader->tally.in_rows += samples;
	if (named->flags & XP_TICK_LATE)
		tally_late(loader, named->row, samples);
	if (named->mode == XENOPROF_MODE_XEN)
		loader->tally.in_xen += samples;
	if (named->leaf.lacks_hypercall)
		loader->tally.lack_hypercall += samples;
	tally_stacks(&loader->tally, named, domain, samples);
}

/* Add a site's pending samples to its row, its event and its domain. */
static void flush_site(struct loader *loader, struct named_site *named)
{
	const uint64_t samples = named->pending;

	if (!samples)
		return;

	const uint32_t event_index = named->key.of[XP_KEY_EVENT];
	struct xp_profile_event *event = &loader->profile->events.items[event_index];

	named->pending = 0;
	loader->tally.in_time += samples;
	if (named->mode == XENOPROF_MODE_IDLE)
		event->idle += samples;
	if (named->own != XP_NONE && event_index == 0)
		tally_served(loader->profile, named, samples);
	if (named->domain == XP_NONE)
		return;

	struct xp_profile_domain *domain = &loader->profile->domains.items[named->domain];

	if (named->row != XP_NONE)
		add_to_row(loader, named, domain->id, samples);
	event->busy += samples;
	if (event_index != 0)
		return;
	domain->samples[named->mode] += samples;
	if (named->leaf.has_symbol)
		domain->named[named->mode] += samples;
	else
		domain->unnamed[named->mode][named->leaf.unnamed] += samples;
}

/* Flush and forget every site. */
static void flush_sites(struct loader *loader)
{
	xp_each (named, &loader->sites)
		flush_site(loader, named);
	loader->sites.count = 0;
	xp_site_numbers_clear(&loader->numbers);
}

static bool names_hold(const struct named_site *named, uint64_t first_time, uint64_t last_time)
{
	return named->is_named && named->span.from <= first_time && named->span.last >= last_time;
}

/* Point a site at the row for a sample of another time, CPU or vCPU. False if out of memory. */
static bool choose_row(struct loader *loader, const struct xp_site *site, const struct xp_sample *sample,
		       struct named_site *named)
{
	flush_site(loader, named);
	if (!names_hold(named, sample->time, sample->time))
		name_site(loader, site, sample->time, named);
	if (xp_query_has(loader->query, XP_KEY_CPU))
		named->key.of[XP_KEY_CPU] = sample->cpu;
	if (xp_query_has(loader->query, XP_KEY_VCPU))
		named->key.of[XP_KEY_VCPU] = sample->vcpu;
	if (named->domain != XP_NONE && !named->leaf.is_filtered_out)
		named->row = xp_intern(&loader->rows, &named->key, sizeof(named->key));
	return !xp_out_of_memory();
}

/*
 * A site whose names hold for the whole batch takes all its samples at once. Returns whether that was so for every
 * site. The others keep their counts in batch_counts.
 */
static bool add_in_bulk(struct loader *loader, const struct xp_batch *batch)
{
	const uint32_t *numbers = loader->numbers.of_batch.items;
	const size_t nr_sites = loader->batch_counts.count;
	uint32_t *counts = loader->batch_counts.items;
	bool is_done = true;

	memset(counts, 0, nr_sites * sizeof(*counts));
	xp_each (sample, &batch->samples)
		counts[sample->site]++;
	for (size_t i = 0; i < nr_sites; i++) {
		struct named_site *named = &loader->sites.items[numbers[i]];

		__builtin_prefetch(&loader->sites.items[numbers[MIN(i + PREFETCH_DISTANCE, nr_sites - 1)]]);
		if (names_hold(named, batch->first_time, batch->last_time)) {
			named->pending += counts[i];
			counts[i] = 0;
		}
		if (counts[i])
			is_done = false;
	}
	return is_done;
}

static bool call_sample_hook(const struct loader *loader, const struct xp_site *site, const struct xp_sample *sample,
			     const struct named_site *named)
{
	const struct xp_query_hooks *hooks = &loader->query->hooks;
	const struct xp_counted_sample counted = {
		.time = xp_time_in_run(&loader->input.placing, sample->time),
		.event = named->key.of[XP_KEY_EVENT],
		.row = named->row,
		.domain = site->domain,
		.cpu = sample->cpu,
		.vcpu = sample->vcpu,
		.is_idle = site->mode == XENOPROF_MODE_IDLE,
		.is_late = site->flags & XP_TICK_LATE,
	};

	return hooks->sample(hooks->context, &counted);
}

/* After add_in_bulk(), only the samples that it has left. False if out of memory. */
static bool add_one_by_one(struct loader *loader, const struct xp_batch *batch, bool after_bulk)
{
	const struct xp_query_hooks *hooks = &loader->query->hooks;
	const struct xp_chunk_filter filter = loader->input.placing.filter;
	const uint32_t cpu_mask = xp_query_has(loader->query, XP_KEY_CPU) ? UINT32_MAX : 0;
	const uint32_t vcpu_mask = xp_query_has(loader->query, XP_KEY_VCPU) ? UINT32_MAX : 0;

	xp_each (sample, &batch->samples) {
		if (after_bulk && !loader->batch_counts.items[sample->site])
			continue;
		if (!xp_is_in_time(filter, sample->time))
			continue;

		struct named_site *named = &loader->sites.items[loader->numbers.of_batch.items[sample->site]];
		const bool has_row = names_hold(named, sample->time, sample->time) &&
				     named->key.of[XP_KEY_CPU] == (sample->cpu & cpu_mask) &&
				     named->key.of[XP_KEY_VCPU] == (sample->vcpu & vcpu_mask);

		if (!has_row && !choose_row(loader, xp_batch_site(batch, sample->site), sample, named))
			return false;
		named->pending++;
		if (hooks->sample && !call_sample_hook(loader, xp_batch_site(batch, sample->site), sample, named))
			return false;
	}
	return true;
}

/* False if out of memory. */
static bool add_batch(struct loader *loader, const struct xp_batch *batch)
{
	const struct xp_query *query = loader->query;
	const struct xp_chunk_filter filter = loader->input.placing.filter;

	if (xp_site_numbers_size(&loader->numbers) > MAX_SITE_BYTES)
		flush_sites(loader);
	if (!xp_number_sites(&loader->numbers, batch))
		return false;
	if (!xp_resize(&loader->sites, loader->numbers.count))
		return false;
	if (!xp_resize(&loader->batch_counts, batch->entries.count))
		return false;

	const bool needs_each_sample = query->hooks.sample || xp_query_has(query, XP_KEY_CPU) ||
				       xp_query_has(query, XP_KEY_VCPU) || batch->first_time < filter.from ||
				       batch->last_time >= filter.until;

	if (needs_each_sample)
		return add_one_by_one(loader, batch, false);
	if (add_in_bulk(loader, batch))
		return true;
	return add_one_by_one(loader, batch, true);
}

static void show_progress(const struct loader *loader)
{
	const struct xp_selection *selection = &loader->input.selection;
	const struct xp_reader_summary *file = xp_reader_summary(loader->input.reader);
	const double percent_sum = 100 * (double)(selection->nr_passed - 1) + xp_percent(file->stored, file->indexed);

	if (loader->query->progress)
		loader->query->progress((unsigned int)(percent_sum / (double)selection->parts.count));
}

/* The samples of the chunks that were skipped for their domains. */
static void add_skipped(struct loader *loader, const struct xp_reader_summary *file)
{
	const uint32_t event = file->idle_skipped ? xp_summary_event(&loader->summary, 0) : XP_NONE;

	if (event != XP_NONE)
		loader->profile->events.items[event].idle += file->idle_skipped;
	loader->tally.in_time += file->skipped;
}

/* For an xp_chunk_filter. A guest's cost needs the samples of those that work for it. */
static uint64_t needed_domains(const struct loader *loader)
{
	const struct xp_input *input = &loader->input;
	const uint64_t chosen = xp_domain_filter_bits(&input->domains, &input->host);

	if (xp_query_has(loader->query, XP_KEY_SERVED))
		return XP_EVERY_CHUNK.domains;
	return xp_may_have_backends(&input->host) ? chosen | XP_DOMAIN_BIT(input->host.domain) : chosen;
}

static bool add_samples(struct loader *loader, struct xp_error *error)
{
	struct xp_input *input = &loader->input;
	const struct xp_batch *batch;

	/* A chunk's header counts its idle samples, but not by event; and a hook wants their times. */
	if (input->host.nr_events <= 1 && !loader->query->hooks.sample)
		input->placing.filter.domains = needed_domains(loader);

	for (;;) {
		if (!xp_reader_next(input->reader, input->placing.filter, &batch, error))
			return false;
		if (!batch)
			break;
		if (!add_batch(loader, batch))
			return xp_no_memory(error);
		show_progress(loader);
	}
	flush_sites(loader);
	add_skipped(loader, xp_reader_summary(input->reader));
	return true;
}

static bool add_recording(struct loader *loader, struct xp_error *error)
{
	const struct xp_query *query = loader->query;
	struct xp_input *input = &loader->input;

	xp_summary_begin_recording(&loader->summary, &input->host);
	xp_namer_begin(&loader->namer, loader->profile, query, &input->host, input->resolver);
	if (query->hooks.run && input->selection.nr_taken == 1)
		xp_tell_run(&query->hooks, input);
	if (query->hooks.state)
		xp_tell_accounts(&query->hooks, input);

	if (!add_samples(loader, error))
		return false;
	if (query->hooks.recording && !query->hooks.recording(query->hooks.context, input, error))
		return false;
	xp_cuts_end_recording(&loader->tally.cuts, &input->host);
	xp_summary_end_recording(&loader->summary, xp_reader_summary(input->reader), input->placing.filter);
	xp_check_recording(&query->notifier, &input->host, xp_reader_summary(input->reader),
			   input->part->recording.name);
	return true;
}

static bool add_recordings(struct loader *loader, struct xp_error *error)
{
	struct xp_input *input = &loader->input;

	for (;;) {
		if (!xp_input_next(input, loader->query, error))
			return false;
		if (!input->reader)
			break;
		if (!add_recording(loader, error))
			return false;
	}
	if (input->selection.nr_failed)
		loader->profile->is_complete = false;
	loader->profile->provenance = xp_provenance_move(&input->selection.provenance);
	return true;
}

static bool has_domain(const struct loader *loader, const char *wanted)
{
	return xp_profile_has_domain(loader->profile, wanted) || xp_domain_names_have(&loader->summary.names, wanted);
}

static bool check_domain(const struct loader *loader, const char *wanted, struct xp_error *error)
{
	const struct xp_profile *profile = loader->profile;
	struct xp_buffer known = {0};

	if (has_domain(loader, wanted))
		return true;
	xp_each (domain, &profile->domains) {
		xp_put_format(&known, "%s%u", known.size ? ", " : "", domain->id);
		if (domain->name)
			xp_put_format(&known, " %s", xp_profile_string(profile, domain->name));
	}
	xp_set_error(error, XP_ERROR_NOT_FOUND, "the recording has no domain '%s'. It has: %s", wanted,
		     known.size ? xp_buffer_text(&known) : "none");
	xp_buffer_free(&known);
	return false;
}

static bool check_override(const struct loader *loader, const struct xp_override *override, struct xp_error *error)
{
	struct xp_list list;

	if (!strcmp(override->domain, XP_ALL_DOMAINS) || has_domain(loader, override->domain))
		return true;

	bool ok = xp_list_split(&list, override->domain) || xp_no_memory(error);

	if (!strchr(override->domain, ',') || !list.words.count)
		ok = check_domain(loader, override->domain, error);
	xp_each (word, &list.words)
		if (ok)
			ok = check_domain(loader, *word, error);
	xp_list_free(&list);
	return ok;
}

/* Each domain that the user has named, in a filter or for an image, must be there. */
static bool check_domains(const struct loader *loader, struct xp_error *error)
{
	const struct xp_input *input = &loader->input;

	xp_each (word, &input->domains.list.words)
		if (!check_domain(loader, *word, error))
			return false;
	xp_each (kernel, &input->overrides.kernels)
		if (!check_override(loader, kernel, error))
			return false;
	xp_each (guest, &input->overrides.guest_roots)
		if (!check_override(loader, guest, error))
			return false;
	return true;
}

static bool load(struct loader *loader, struct xp_error *error)
{
	struct xp_profile *profile = loader->profile;
	const struct xp_query *query = loader->query;

	profile->is_complete = true;
	profile->has_symbols = xp_query_has(query, XP_KEY_SYMBOL);
	if (!xp_input_open(&loader->input, query, error))
		return false;
	if (!add_recordings(loader, error))
		return false;
	if (!check_domains(loader, error))
		return false;
	if (!xp_profile_finish(profile, &loader->rows))
		return xp_no_memory(error);

	xp_each (row, &profile->rows)
		row->late = row->id < loader->late.count ? loader->late.items[row->id] : 0;
	xp_usage_finish(&profile->usage, &loader->summary.names);
	xp_profile_add_loads(profile);
	if (loader->tally.with_callers)
		profile->has_stacks = true;
	xp_check_profile(profile, query, &loader->tally);
	return true;
}

bool xp_profile_load(struct xp_profile *profile, const struct xp_query *query, struct xp_error *error)
{
	struct loader *loader = xp_alloc(sizeof(*loader));

	if (!loader)
		return xp_no_memory(error);
	loader->profile = profile;
	loader->query = query;
	loader->summary.profile = profile;
	loader->summary.names.filter = &loader->input.domains;
	loader->summary.names.notifier = query->notifier;

	const bool ok = load(loader, error);

	xp_namer_free(&loader->namer);
	xp_input_close(&loader->input);
	xp_summary_free(&loader->summary);
	xp_interner_free(&loader->rows);
	xp_cuts_free(&loader->tally.cuts);
	xp_site_numbers_free(&loader->numbers);
	free(loader->late.items);
	free(loader->sites.items);
	free(loader->batch_counts.items);
	free(loader);
	return ok;
}
