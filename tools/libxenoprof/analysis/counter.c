// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Threads look up the sites of each batch. The caller's own then names what they could not, and counts.
 *
 * Many samples share a site, so most sites are counted at once. One whose row is not the same for all its samples, as
 * after an exec, is counted sample by sample.
 */
#include "analysis/counter.h"
#include "resolve/served.h"

enum { LEAST_SAMPLES_FOR_THREADS = 20000, PREFETCH_DISTANCE = 10 };

/* Where the samples of a site go. */
struct target {
	struct xp_row_parts parts;
	uint32_t row; /* its id, once that is known; XP_NONE if they are idle or filtered out */
	uint32_t hypercall;
	bool is_kept, is_split, is_late;
	bool has_stack; /* its parts have that of its locations */
};

/* The work on one recording. */
struct counter {
	const struct xp_counting *counting;
	const struct xp_query *query;
	struct xp_namer *namer;
	struct xp_profile *profile;
	struct xp_sites slots[XP_MAX_SLOTS];

	/* Of the batch in hand. */
	struct xp_sites *sites;
	XP_VECTOR(struct xp_named_head) heads;
	XP_VECTOR(struct target) targets; /* by site */
};

/* A site of that batch, with all that belongs to it. */
struct entry {
	const struct xp_site *site;
	struct xp_site_state *state;
	struct xp_named_head *head;
	struct target *target;
};

static struct entry entry_at(const struct counter *counter, uint32_t index)
{
	struct xp_site_state *state = &counter->sites->states.items[index];

	return (struct entry){
		.site = xp_batch_site(&counter->sites->fetch.batch, index),
		.state = state,
		.head = &counter->heads.items[state->head],
		.target = &counter->targets.items[index],
	};
}

static void forget_names(const struct counter *counter, const struct entry *entry)
{
	struct xp_site_state *state = entry->state;

	state->holds = XP_ALWAYS;
	state->code.number = XP_NONE;
	state->has_all_locations = false;
	entry->target->has_stack = false;
	if (xp_query_has(counter->query, XP_KEY_STACK))
		memset(&counter->sites->locations.items[state->first_location], 0xff,
		       entry->site->nr_frames * sizeof(uint32_t));
}

static void name_stack(const struct counter *counter, const struct entry *entry, uint64_t time)
{
	struct xp_site_state *state = entry->state;
	uint32_t *locations = &counter->sites->locations.items[state->first_location];
	struct xp_stacks *stacks = &counter->profile->stacks;
	const size_t count = xp_site_locations(entry->site);

	if (!state->has_all_locations)
		for (unsigned int i = 0; i < entry->site->nr_frames; i++)
			if (locations[i] == XP_NONE)
				locations[i] = xp_name_location(counter->namer, entry->site, i, time, &state->holds);
	if (xp_fit_locations(stacks, locations, count) || !state->has_all_locations)
		state->stack_hash = xp_hash(locations, count * sizeof(*locations));
	entry->target->parts.stack =
		xp_intern_hashed(&stacks->lists, locations, count * sizeof(*locations), state->stack_hash);
	entry->target->has_stack = true;
}

static bool is_accepted(const struct counter *counter, const struct entry *entry)
{
	if (!entry->head->is_accepted)
		return false;
	if (!counter->namer->needs_leaves || entry->state->code.status.is_accepted)
		return true;
	return entry->target->has_stack &&
	       xp_filter_accepts_stack(counter->query->filter, counter->profile, entry->target->parts.stack);
}

/* All that the site lacks for a sample of that time. False if out of memory. */
static bool name_site(const struct counter *counter, const struct entry *entry, uint64_t time)
{
	struct xp_namer *namer = counter->namer;
	struct xp_site_state *state = entry->state;
	struct xp_named_head *head = entry->head;
	struct target *target = entry->target;

	if (!head->is_named || !xp_span_has(head->span, time))
		xp_name_head(head, counter->counting, entry->site, time);
	target->is_kept = false;
	if (head->domain == XP_NONE)
		return !xp_out_of_memory();

	if (!xp_span_has(state->holds, time))
		forget_names(counter, entry);
	/* The hook's part of a code depends on the head. */
	if (counter->query->hooks.code)
		xp_span_narrow(&state->holds, head->span);
	if (namer->needs_leaves && state->code.number == XP_NONE)
		state->code = xp_name_code(namer, entry->site, time, head->is_accepted, &state->holds);
	if (xp_query_has(counter->query, XP_KEY_HYPERCALL) && !target->hypercall)
		target->hypercall = xp_name_hypercall(namer, entry->site, time);
	if (xp_query_has(counter->query, XP_KEY_STACK) && !target->has_stack)
		name_stack(counter, entry, time);
	if (xp_out_of_memory())
		return false;
	target->parts.code = namer->needs_leaves ? state->code.number : head->code;
	target->is_kept = is_accepted(counter, entry);
	return true;
}

static void tally_row(const struct counter *counter, const struct entry *entry, uint64_t samples)
{
	struct xp_tally *tally = counter->counting->tally;
	const struct xp_site *site = entry->site;
	const struct xp_stack_flaws flaws = entry->state->flaws;

	tally->in_rows += samples;
	if (site->mode == XENOPROF_MODE_XEN)
		tally->in_xen += samples;
	if (xp_query_has(counter->query, XP_KEY_HYPERCALL) && !entry->target->hypercall)
		tally->lack_hypercall += samples;
	if (site->nr_frames > 1)
		tally->with_callers += samples;
	if (flaws.is_cut || flaws.has_gap)
		xp_cuts_add(&tally->cuts, site->domain, flaws, samples);
	if (site->flags & XP_STACK_UNJOINED)
		tally->unjoined += samples;
	if (site->flags & XP_STACK_GUESSED)
		tally->guessed += samples;
	if (site->flags & XP_STACK_APPROXIMATE)
		tally->approximate += samples;
}

/* Count samples of a named site everywhere but in their row, and choose its context. False if out of memory. */
static bool tally(const struct counter *counter, const struct entry *entry, uint16_t cpu, uint16_t vcpu,
		  uint64_t samples)
{
	struct target *target = entry->target;

	xp_count_in_head(entry->head, counter->counting, entry->site->mode, entry->state->code.status, samples);
	if (!target->is_kept)
		return true;
	tally_row(counter, entry, samples);
	target->parts.context = xp_head_context(entry->head, &counter->profile->rows, cpu, vcpu, target->hypercall);
	return target->parts.context != XP_NONE;
}

static bool add_to_row(struct xp_rows *rows, struct target *target, uint64_t samples)
{
	target->row = xp_add_to_row(rows, target->parts, samples);
	if (target->row != XP_NONE && target->is_late)
		xp_add_late(rows, target->row, samples);
	return target->row != XP_NONE;
}

static void prefetch_stacks(const struct counter *counter, size_t index)
{
	const struct xp_sites *sites = counter->sites;
	uint32_t hashes[XP_PREFETCH_STEPS];

	for (size_t step = 0; step < XP_PREFETCH_STEPS; step++) {
		const size_t ahead = MIN(index + (step + 1) * PREFETCH_DISTANCE, sites->states.count - 1);

		hashes[step] = sites->states.items[ahead].stack_hash;
	}
	xp_intern_prefetch(&counter->profile->stacks.lists, hashes);
}

/* Name each site, and tally those that can be counted at once. Sets has_split if some cannot. */
static bool name_sites(const struct counter *counter, bool *has_split)
{
	for (uint32_t i = 0; i < counter->targets.count; i++) {
		const struct entry entry = entry_at(counter, i);
		const struct xp_site_state *state = entry.state;

		*entry.target = (struct target){.row = XP_NONE, .is_late = entry.site->flags & XP_TICK_LATE};
		if (!state->samples)
			continue;
		if (xp_query_has(counter->query, XP_KEY_STACK))
			prefetch_stacks(counter, i);
		if (!name_site(counter, &entry, state->sampled.from))
			return false;
		entry.target->is_split =
			state->moves || state->sampled.last > MIN(state->holds.last, entry.head->span.last);
		if (entry.target->is_split)
			*has_split = true;
		else if (!tally(counter, &entry, state->cpu, state->vcpu, state->samples))
			return false;
	}
	return true;
}

/* Apart from the naming, so that the rows to come are known, and can be prefetched. */
static bool add_to_rows(const struct counter *counter)
{
	struct xp_rows *rows = &counter->profile->rows;
	struct target *targets = counter->targets.items;
	const size_t last = counter->targets.count - 1;

	for (uint32_t i = 0; i < counter->targets.count; i++) {
		if (!targets[i].is_kept || targets[i].is_split)
			continue;
		if (xp_slots_are_many(&rows->slots))
			xp_prefetch_rows(rows, &targets[MIN(i + PREFETCH_DISTANCE, last)].parts,
					 &targets[MIN(i + 3 * PREFETCH_DISTANCE, last)].parts);
		if (!add_to_row(rows, &targets[i], counter->sites->states.items[i].samples))
			return false;
	}
	return true;
}

static bool add_one_sample(const struct counter *counter, const struct entry *entry, const struct xp_sample *sample)
{
	const uint16_t cpu = xp_query_has(counter->query, XP_KEY_CPU) ? sample->cpu : 0;
	const uint16_t vcpu = xp_query_has(counter->query, XP_KEY_VCPU) ? sample->vcpu : 0;

	entry->target->row = XP_NONE;
	if (!name_site(counter, entry, sample->time) || !tally(counter, entry, cpu, vcpu, 1))
		return false;
	return !entry->target->is_kept || add_to_row(&counter->profile->rows, entry->target, 1);
}

static bool call_sample_hook(const struct counter *counter, const struct entry *entry, const struct xp_sample *sample)
{
	const struct xp_query_hooks *hooks = &counter->query->hooks;
	const struct xp_counted_sample counted = {
		.time = xp_time_in_run(&counter->counting->input->placing, sample->time),
		.event = entry->head->event,
		.row = entry->target->row,
		.domain = entry->site->domain,
		.cpu = sample->cpu,
		.vcpu = sample->vcpu,
		.is_idle = entry->site->mode == XENOPROF_MODE_IDLE,
		.is_late = entry->target->is_late,
	};

	return hooks->sample(hooks->context, &counted);
}

static bool visit_samples(const struct counter *counter)
{
	const struct xp_chunk_filter range = counter->counting->input->placing.filter;
	const bool has_hook = counter->query->hooks.sample != NULL;

	xp_each (sample, &counter->sites->fetch.batch.samples) {
		if (!xp_is_in_time(range, sample->time))
			continue;

		const bool is_split = counter->targets.items[sample->site].is_split;

		if (!is_split && !has_hook)
			continue;

		const struct entry entry = entry_at(counter, sample->site);

		if (is_split && !add_one_sample(counter, &entry, sample))
			return false;
		if (has_hook && !call_sample_hook(counter, &entry, sample))
			return false;
	}
	return true;
}

static bool add_batch(struct counter *counter)
{
	const struct xp_sites *sites = counter->sites;
	bool has_split = false;

	counter->heads.count = 0;
	if (!xp_resize(&counter->heads, sites->heads.entries.count) ||
	    !xp_resize(&counter->targets, sites->states.count))
		return false;
	if (!name_sites(counter, &has_split) || !add_to_rows(counter))
		return false;
	return (!has_split && !counter->query->hooks.sample) || visit_samples(counter);
}

static void show_progress(const struct counter *counter)
{
	const struct xp_input *input = counter->counting->input;
	const struct xp_selection *selection = &input->selection;
	const struct xp_reader_summary *file = xp_reader_summary(input->reader);
	const double percent_sum = 100 * (double)(selection->nr_passed - 1) + xp_percent(file->stored, file->indexed);

	if (counter->query->progress)
		counter->query->progress((unsigned int)(percent_sum / (double)selection->parts.count));
}

static void prepare_chunk(void *context, size_t index, unsigned int slot)
{
	struct counter *counter = context;

	xp_look_up_sites(&counter->slots[slot], counter->counting->input, counter->namer, index);
}

static bool finish_chunk(void *context, size_t index, unsigned int slot)
{
	struct counter *counter = context;

	counter->sites = &counter->slots[slot];
	xp_reader_pass(counter->counting->input->reader, index, &counter->sites->fetch);
	if (counter->sites->fetch.result != XP_FETCHED)
		return true;
	if (!add_batch(counter))
		return false;
	show_progress(counter);
	return true;
}

/* The samples of the chunks that were skipped for their domains. */
static void add_skipped(const struct xp_counting *counting, const struct xp_reader_summary *file)
{
	const uint32_t event = file->idle_skipped ? xp_summary_event(counting->summary, 0) : XP_NONE;

	if (event != XP_NONE)
		counting->namer->profile->events.items[event].idle += file->idle_skipped;
	counting->tally->in_time += file->skipped;
}

/* For an xp_chunk_filter. A guest's cost needs the samples of those that work for it. */
static uint64_t needed_domains(const struct xp_input *input, const struct xp_query *query)
{
	const uint64_t chosen = xp_domain_filter_bits(&input->domains, &input->host);

	if (xp_query_has(query, XP_KEY_SERVED))
		return XP_EVERY_CHUNK.domains;
	return xp_may_have_backends(&input->host) ? chosen | XP_DOMAIN_BIT(input->host.domain) : chosen;
}

bool xp_count_samples(const struct xp_counting *counting)
{
	struct xp_input *input = counting->input;
	struct xp_namer *namer = counting->namer;
	struct counter counter = {
		.counting = counting, .query = namer->query, .namer = namer, .profile = namer->profile};
	const struct xp_jobs jobs = {
		.count = xp_reader_nr_chunks(input->reader),
		.is_small = xp_reader_summary(input->reader)->indexed < LEAST_SAMPLES_FOR_THREADS,
		.prepare = prepare_chunk,
		.finish = finish_chunk,
		.context = &counter,
	};

	/* A chunk's header counts its idle samples, but not by event; and a hook wants their times. */
	if (input->host.nr_events <= 1 && !namer->query->hooks.sample)
		input->placing.filter.domains = needed_domains(input, namer->query);

	const bool ok = xp_run_jobs(&jobs);

	add_skipped(counting, xp_reader_summary(input->reader));
	for (size_t slot = 0; slot < XP_MAX_SLOTS; slot++)
		xp_sites_free(&counter.slots[slot]);
	free(counter.heads.items);
	free(counter.targets.items);
	return ok;
}
