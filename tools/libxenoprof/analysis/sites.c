// SPDX-License-Identifier: GPL-2.0-or-later
/* Most of a report's work is here, where threads can do it at once. It adds no name, and gives no notice. */
#include "analysis/sites.h"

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
	struct head last_head;
	uint32_t last_head_number;
};

static void count_samples(struct xp_sites *sites, const struct xp_query *query, struct xp_chunk_filter range)
{
	const uint16_t cpu_mask = xp_query_has(query, XP_KEY_CPU) ? UINT16_MAX : 0;
	const uint16_t vcpu_mask = xp_query_has(query, XP_KEY_VCPU) ? UINT16_MAX : 0;
	struct xp_site_state *states = sites->states.items;
	size_t nr_seen = 0;

	xp_each (sample, &sites->fetch.batch.samples) {
		struct xp_site_state *state = &states[sample->site];

		/* Sites come in the order of their numbers. */
		if (sample->site == nr_seen)
			states[nr_seen++].samples = 0;
		if (!xp_is_in_time(range, sample->time))
			continue;
		if (!state->samples) {
			*state = (struct xp_site_state){
				.samples = 1,
				.cpu = sample->cpu,
				.vcpu = sample->vcpu,
				.sampled = {.from = sample->time, .last = sample->time},
				.code.number = XP_NONE,
				.holds = XP_ALWAYS,
			};
			continue;
		}
		state->samples++;
		state->sampled.from = MIN(state->sampled.from, sample->time);
		state->sampled.last = MAX(state->sampled.last, sample->time);
		state->moves |= ((state->cpu ^ sample->cpu) & cpu_mask) | ((state->vcpu ^ sample->vcpu) & vcpu_mask);
	}
}

/* XP_NONE if out of memory. */
static uint32_t number_head(struct lookup *lookup, const struct xp_site *site)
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

	if (nr_known && !memcmp(&head, &lookup->last_head, sizeof(head)))
		return lookup->last_head_number;
	lookup->last_head = head;
	lookup->last_head_number = xp_intern(heads, &head, sizeof(head));
	if (lookup->last_head_number == nr_known)
		heads->entries.items[nr_known].value =
			site->mode != XENOPROF_MODE_IDLE &&
			xp_domain_filter_accepts_on(&lookup->input->domains, &lookup->input->host, site->domain);
	return lookup->last_head_number;
}

static const struct xp_cached_region *enter_region(const struct lookup *lookup, const struct xp_site *site,
						   unsigned int index, uint64_t address, struct xp_site_state *state)
{
	const struct xp_cached_region *region =
		xp_region_at(lookup->sites->regions, site, index, address, state->sampled.from);

	xp_span_narrow(&state->holds, region->times);
	return region;
}

/* Of the frames from first up to end, which are of one layer. Returns whether all are known. */
static bool find_callers(const struct lookup *lookup, const struct xp_site *site, unsigned int first, unsigned int end,
			 struct xp_site_state *state)
{
	uint32_t *locations = &lookup->sites->locations.items[state->first_location];
	const struct xp_name_cache cache = {.slots = lookup->namer->cache.slots, .bits = lookup->namer->cache.bits};
	struct xp_cached_region region = {.addresses.from = 1};
	bool has_all = true;

	for (unsigned int i = MAX(first, 1); i < end; i++) {
		const uint64_t address = site->frames[i] - lookup->call_site_offset;

		if (!site->frames[i]) {
			locations[i] = lookup->namer->gap;
			continue;
		}
		if (!xp_span_has(region.addresses, address))
			region = *enter_region(lookup, site, i, address, state);
		locations[i] = xp_name_cache_find(&cache, xp_key_in_region(&region, address, XP_AS_CALLER)).number;
		has_all &= locations[i] != XP_NONE;
	}
	return has_all;
}

static struct xp_name find_pc(const struct lookup *lookup, const struct xp_site *site, unsigned int role,
			      struct xp_site_state *state)
{
	if (site->flags & XP_NO_ADDRESS)
		return (struct xp_name){.number = XP_NONE};

	const struct xp_cached_region *region = enter_region(lookup, site, 0, site->frames[0], state);

	return xp_name_cache_find(&lookup->namer->cache, xp_key_in_region(region, site->frames[0], role));
}

static void find_stack(const struct lookup *lookup, const struct xp_site *site, struct xp_site_state *state)
{
	uint32_t *locations = &lookup->sites->locations.items[state->first_location];
	const unsigned int first_of_program = site->nr_xen + site->nr_kernel;

	locations[0] = find_pc(lookup, site, XP_AS_PC, state).number;
	state->has_all_locations = locations[0] != XP_NONE;
	state->has_all_locations &= find_callers(lookup, site, 0, site->nr_xen, state);
	state->has_all_locations &= find_callers(lookup, site, site->nr_xen, first_of_program, state);
	state->has_all_locations &= find_callers(lookup, site, first_of_program, site->nr_frames, state);
	if (state->has_all_locations)
		state->stack_hash = xp_hash(locations, xp_site_locations(site) * sizeof(*locations));
}

/* None is known yet, but the gap at the end. The vector has room. */
static void add_locations(const struct lookup *lookup, const struct xp_site *site, struct xp_site_state *state)
{
	struct xp_sites *sites = lookup->sites;
	uint32_t *locations = &sites->locations.items[sites->locations.count];

	memset(locations, 0xff, site->nr_frames * sizeof(*locations));
	locations[site->nr_frames] = lookup->namer->gap;
	state->first_location = (uint32_t)sites->locations.count;
	state->flaws = xp_find_stack_flaws(&lookup->input->host, site);
	sites->locations.count += xp_site_locations(site);
}

static void find_names(struct lookup *lookup)
{
	struct xp_sites *sites = lookup->sites;
	const bool needs_stacks = xp_query_has(lookup->namer->query, XP_KEY_STACK);

	for (uint32_t i = 0; i < sites->states.count; i++) {
		const struct xp_site *site = xp_batch_site(&sites->fetch.batch, i);
		struct xp_site_state *state = &sites->states.items[i];

		if (!state->samples)
			continue;
		state->head = number_head(lookup, site);
		if (state->head == XP_NONE)
			return;
		if (needs_stacks)
			add_locations(lookup, site, state);
		if (!sites->heads.entries.items[state->head].value)
			continue;
		if (lookup->namer->needs_leaves)
			state->code = find_pc(lookup, site, XP_AS_CODE + site->mode, state);
		if (needs_stacks)
			find_stack(lookup, site, state);
	}
}

static bool make_room(struct xp_sites *sites, const struct xp_namer *namer)
{
	const struct xp_batch *batch = &sites->fetch.batch;

	if (!sites->regions)
		sites->regions = xp_region_cache_new(namer->resolver, namer->query);
	xp_interner_clear(&sites->heads);
	sites->locations.count = 0;
	/* A site's head takes the room of more than the one gap. */
	if (xp_query_has(namer->query, XP_KEY_STACK) &&
	    !xp_reserve(&sites->locations, batch->sites.size / sizeof(uint64_t)))
		return false;
	if (!sites->regions || !xp_reserve(&sites->states, batch->offsets.count))
		return false;
	sites->states.count = batch->offsets.count;
	return true;
}

void xp_look_up_sites(struct xp_sites *sites, const struct xp_input *input, struct xp_namer *namer, size_t index)
{
	const struct xp_query *query = namer->query;
	struct lookup lookup = {
		.sites = sites,
		.input = input,
		.namer = namer,
		.call_site_offset = xp_host_arch(&input->host)->call_site_offset,
	};

	sites->fetch.batch.skips_callers = !xp_query_has(query, XP_KEY_STACK) && !xp_query_has(query, XP_KEY_HYPERCALL);
	xp_reader_fetch(input->reader, index, input->placing.filter, &sites->fetch);
	if (sites->fetch.result != XP_FETCHED || !make_room(sites, namer))
		return;
	count_samples(sites, query, input->placing.filter);
	pthread_rwlock_rdlock(&namer->cache.lock);
	find_names(&lookup);
	pthread_rwlock_unlock(&namer->cache.lock);
}

void xp_sites_free(struct xp_sites *sites)
{
	xp_fetch_free(&sites->fetch);
	xp_interner_free(&sites->heads);
	free(sites->states.items);
	free(sites->locations.items);
	free(sites->regions);
}
