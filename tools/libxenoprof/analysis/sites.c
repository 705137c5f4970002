// SPDX-License-Identifier: GPL-2.0-or-later
/* Most of a report's work is here, where threads can do it at once. It adds no name, and gives no notice. */
#include "analysis/sites.h"

enum { SITES_AT_ONCE = 32 };

/* What a site's task, and the domain that it serves, depend on. It has no padding. */
struct head {
	uint64_t page_table;
	uint32_t pid, tid;
	uint16_t domain, event;
	uint8_t mode, flags;
	uint16_t outermost_layer;
};

/* The work on one batch. */
struct lookup {
	struct xp_sites *sites;
	const struct xp_input *input;
	const struct xp_namer *namer;
	uint64_t call_site_offset;
	bool needs_stacks;

	/* Of the last site, since the next is often like it. */
	const struct xp_site *site;
	uint32_t head;
	bool needs_names;
	struct xp_cached_region region; /* of its PC */
};

/* A site between its two steps. */
struct begun_site {
	uint32_t head;
	bool needs_names;
	struct xp_name_key pc;
	struct xp_span holds;
};

static void count_samples(struct xp_sites *sites, struct xp_chunk_filter range)
{
	struct xp_site_state *states = sites->states.items;

	xp_each (state, &sites->states)
		*state = (struct xp_site_state){.sampled.from = XP_FOREVER};
	xp_each (sample, &sites->fetch.batch.samples) {
		struct xp_site_state *state = &states[sample->site];

		if (!xp_is_in_time(range, sample->time))
			continue;
		state->samples++;
		state->sampled.from = MIN(state->sampled.from, sample->time);
		state->sampled.last = MAX(state->sampled.last, sample->time);
	}
}

static void note_places(struct xp_sites *sites, const struct xp_query *query, struct xp_chunk_filter range)
{
	const uint16_t cpu_mask = xp_query_has(query, XP_KEY_CPU) ? UINT16_MAX : 0;
	const uint16_t vcpu_mask = xp_query_has(query, XP_KEY_VCPU) ? UINT16_MAX : 0;

	xp_each (sample, &sites->fetch.batch.samples) {
		if (!xp_is_in_time(range, sample->time))
			continue;

		struct xp_site_state *state = &sites->states.items[sample->site];
		const uint16_t cpu = sample->cpu & cpu_mask;
		const uint16_t vcpu = sample->vcpu & vcpu_mask;

		state->moves |= state->has_place && (state->cpu != cpu || state->vcpu != vcpu);
		state->has_place = true;
		state->cpu = cpu;
		state->vcpu = vcpu;
	}
}

static void turn_to_head(struct lookup *lookup, const struct xp_site *site)
{
	struct xp_interner *heads = &lookup->sites->heads;
	const size_t nr_known = heads->entries.count;
	const struct head head = {
		.page_table = site->page_table,
		.pid = site->pid,
		.tid = site->tid,
		.domain = site->domain,
		.event = site->event,
		.mode = site->mode,
		.flags = site->flags & (XP_HAS_TASK | XP_HAS_GUEST_TASK),
		.outermost_layer = (uint16_t)xp_frame_layer(site, site->nr_frames - 1U),
	};
	const bool is_as_last =
		lookup->head != XP_NONE && !memcmp(&head, xp_interned_key(heads, lookup->head), sizeof(head));

	if (!is_as_last || xp_frame_layer(site, 0) != xp_frame_layer(lookup->site, 0))
		lookup->region.addresses = XP_NEVER;
	lookup->site = site;
	if (is_as_last)
		return;

	lookup->head = xp_intern(heads, &head, sizeof(head));
	if (lookup->head == nr_known)
		heads->entries.items[nr_known].value =
			site->mode != XENOPROF_MODE_IDLE &&
			xp_domain_filter_accepts_on(&lookup->input->domains, &lookup->input->host, site->domain);
	lookup->needs_names = lookup->head != XP_NONE && heads->entries.items[lookup->head].value &&
			      (lookup->needs_stacks || lookup->namer->needs_leaves);
}

static void begin_site(struct lookup *lookup, const struct xp_site *site, uint64_t time, struct begun_site *begun)
{
	const struct xp_namer *namer = lookup->namer;
	const uint64_t pc = site->frames[0];

	if (!lookup->site || memcmp(site, lookup->site, XP_SITE_HEAD) != 0)
		turn_to_head(lookup, site);
	*begun = (struct begun_site){
		.head = lookup->head,
		.needs_names = lookup->needs_names,
		.pc.content = XP_NONE,
		.holds = XP_ALWAYS,
	};
	if (!lookup->needs_names || (site->flags & XP_NO_ADDRESS))
		return;

	if (!xp_span_has(lookup->region.addresses, pc) || !xp_span_has(lookup->region.times, time))
		lookup->region = *xp_region_at(lookup->sites->regions, site, 0, pc, time);
	begun->pc = xp_key_in_region(&lookup->region, pc);
	begun->holds = lookup->region.times;
	if (namer->needs_leaves)
		xp_prefetch_name(&namer->caches[XP_AS_CODE + site->mode].table, begun->pc);
	if (lookup->needs_stacks)
		xp_prefetch_name(&namer->caches[XP_AS_PC].table, begun->pc);
}

/* Of the frames from first up to end, which are of one layer. */
static void find_callers(const struct lookup *lookup, const struct xp_site *site, unsigned int first, unsigned int end,
			 struct xp_site_state *state)
{
	uint32_t *locations = &lookup->sites->locations.items[state->first_location];
	const struct xp_name_table *cached = &lookup->namer->caches[XP_AS_CALLER].table;
	const struct xp_name_table table = {.slots = cached->slots, .bits = cached->bits};
	struct xp_cached_region region = {.addresses = XP_NEVER};

	for (unsigned int i = first; i < end; i++) {
		const uint64_t address = site->frames[i] - lookup->call_site_offset;

		if (!site->frames[i]) {
			locations[i] = lookup->namer->gap;
			continue;
		}
		if (!xp_span_has(region.addresses, address)) {
			region = *xp_region_at(lookup->sites->regions, site, i, address, state->sampled.from);
			xp_span_narrow(&state->holds, region.times);
		}
		locations[i] = xp_find_name_of(&table, xp_key_in_region(&region, address)).number;
		if (locations[i] == XP_NONE)
			state->has_all_locations = false;
	}
}

static void find_stack(const struct lookup *lookup, const struct xp_site *site, const struct begun_site *begun,
		       struct xp_site_state *state)
{
	struct xp_sites *sites = lookup->sites;
	uint32_t *locations = &sites->locations.items[sites->locations.count];
	const unsigned int ends[] = {site->nr_xen, site->nr_xen + site->nr_kernel, site->nr_frames};
	unsigned int first = 1;

	state->first_location = (uint32_t)sites->locations.count;
	state->flaws = xp_find_stack_flaws(&lookup->input->host, site);
	sites->locations.count += xp_site_locations(site);
	locations[site->nr_frames] = lookup->namer->gap;
	if (!begun->needs_names) {
		memset(locations, 0xff, site->nr_frames * sizeof(*locations));
		return;
	}

	locations[0] = xp_find_name_of(&lookup->namer->caches[XP_AS_PC].table, begun->pc).number;
	state->has_all_locations = locations[0] != XP_NONE;
	for (size_t layer = 0; layer < XP_COUNT(ends); layer++) {
		if (first >= ends[layer])
			continue;
		find_callers(lookup, site, first, ends[layer], state);
		first = ends[layer];
	}
	if (state->has_all_locations)
		state->stack_hash = xp_hash(locations, xp_site_locations(site) * sizeof(*locations));
}

static void end_site(const struct lookup *lookup, uint32_t index, const struct begun_site *begun)
{
	const struct xp_site *site = xp_batch_site(&lookup->sites->fetch.batch, index);
	struct xp_site_state *state = &lookup->sites->states.items[index];

	state->head = begun->head;
	state->holds = begun->holds;
	state->code = (struct xp_name){.number = XP_NONE};
	if (begun->needs_names && lookup->namer->needs_leaves)
		state->code = xp_find_name_of(&lookup->namer->caches[XP_AS_CODE + site->mode].table, begun->pc);
	if (lookup->needs_stacks)
		find_stack(lookup, site, begun, state);
}

/* PCs are many, and miss the CPU's cache. So each step is done for a few sites, and they wait together. */
static void look_up_some(struct lookup *lookup, uint32_t first, uint32_t count)
{
	const struct xp_batch *batch = &lookup->sites->fetch.batch;
	const struct xp_site_state *states = &lookup->sites->states.items[first];
	struct begun_site begun[SITES_AT_ONCE];

	for (uint32_t i = 0; i < count; i++)
		if (states[i].samples)
			begin_site(lookup, xp_batch_site(batch, first + i), states[i].sampled.from, &begun[i]);
	for (uint32_t i = 0; i < count; i++)
		if (states[i].samples)
			end_site(lookup, first + i, &begun[i]);
}

static bool make_room(struct xp_sites *sites, const struct xp_namer *namer)
{
	const struct xp_batch *batch = &sites->fetch.batch;
	/* A site's head takes the room of more than its one gap. */
	const size_t most_locations =
		xp_query_has(namer->query, XP_KEY_STACK) ? batch->sites.size / sizeof(uint64_t) : 0;

	if (!sites->regions)
		sites->regions = xp_region_cache_new(namer->resolver, namer->query);
	xp_interner_clear(&sites->heads);
	sites->locations.count = 0;
	return sites->regions && xp_reserve(&sites->locations, most_locations) &&
	       xp_resize(&sites->states, batch->offsets.count);
}

void xp_look_up_sites(struct xp_sites *sites, const struct xp_input *input, struct xp_namer *namer, size_t index)
{
	const struct xp_query *query = namer->query;
	const bool needs_callers = xp_query_has(query, XP_KEY_STACK) || xp_query_has(query, XP_KEY_HYPERCALL);
	const bool needs_places = xp_query_has(query, XP_KEY_CPU) || xp_query_has(query, XP_KEY_VCPU);
	struct lookup lookup = {
		.sites = sites,
		.input = input,
		.namer = namer,
		.call_site_offset = xp_host_arch(&input->host)->call_site_offset,
		.needs_stacks = xp_query_has(query, XP_KEY_STACK),
		.head = XP_NONE,
	};

	sites->fetch.batch.skips_callers = !needs_callers;
	xp_reader_fetch(input->reader, index, input->placing.filter, &sites->fetch);
	if (sites->fetch.result != XP_FETCHED || !make_room(sites, namer))
		return;
	count_samples(sites, input->placing.filter);
	pthread_rwlock_rdlock(&namer->lock);
	for (uint32_t first = 0; first < sites->states.count; first += SITES_AT_ONCE)
		look_up_some(&lookup, first, MIN(sites->states.count - first, SITES_AT_ONCE));
	pthread_rwlock_unlock(&namer->lock);
	if (needs_places)
		note_places(sites, query, input->placing.filter);
}

void xp_sites_free(struct xp_sites *sites)
{
	xp_fetch_free(&sites->fetch);
	xp_interner_free(&sites->heads);
	free(sites->states.items);
	free(sites->locations.items);
	free(sites->regions);
}
