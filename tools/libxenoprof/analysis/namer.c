// SPDX-License-Identifier: GPL-2.0-or-later
/* From a site to the parts of its row. An address is resolved only if no cache has its name. */
#include "analysis/namer.h"

#define TASK_KEYS \
	(XP_KEY_BIT(XP_KEY_PROCESS) | XP_KEY_BIT(XP_KEY_PID) | XP_KEY_BIT(XP_KEY_TID) | XP_KEY_BIT(XP_KEY_PROGRAM))
#define LEAF_KEYS (XP_CODE_KEYS & ~(XP_KEY_BIT(XP_KEY_MODE) | XP_KEY_BIT(XP_KEY_PLACE)))
#define KEYS_WITHIN_FUNCTIONS (XP_KEY_BIT(XP_KEY_LINE) | XP_KEY_BIT(XP_KEY_ADDRESS) | XP_KEY_BIT(XP_KEY_PLACE))

enum { RECENT_BITS = 13 };

/* All that a name depends on, but for the time. It has no padding. */
struct recent_key {
	uint64_t address, page_table;
	uint32_t pid;
	uint16_t domain;
	uint8_t flags;
	uint8_t role : 4, layer : 2, may_call_hook : 1, is_set : 1;
};

/* A name that holds only for one task, or for a time. */
struct xp_recent_name {
	struct recent_key key;
	struct xp_span span;
	struct xp_name name;
};

/* An address that is being named. */
struct naming {
	struct xp_resolve_request request;
	unsigned int role;
	bool may_call_hook;

	struct xp_span span;
	uint64_t before, after; /* so many addresses on each side of it have the same name */
	bool is_of_region;	/* the name holds wherever its region's content is */
};

static uint32_t place_of_frame(struct xp_namer *namer, const struct xp_resolve_request *request,
			       const struct xp_resolved_frame *frame, uint32_t image)
{
	const struct xp_query *query = namer->query;

	if (query->with_files)
		return xp_profile_add_place(namer->profile, xp_name_files(&namer->names, namer->profile, frame, image));

	struct xp_place place = {.line = xp_name_line(&namer->profile->strings, &query->naming, frame->source)};

	/* A caller is known by the address that it returns to. */
	if (query->frame_keys & XP_KEY_BIT(XP_KEY_ADDRESS))
		place.address = frame->address + (request->index ? xp_host_arch(namer->host)->call_site_offset : 0);
	if (query->frame_keys & XP_KEY_BIT(XP_KEY_PLACE))
		place.function = frame->function;
	return xp_profile_add_place(namer->profile, place);
}

static uint32_t make_location(struct xp_namer *namer, struct naming *naming)
{
	const struct xp_query *query = namer->query;
	struct xp_resolve_request request = naming->request;
	struct xp_resolved_frames frames;
	struct xp_frame named[XP_MAX_INLINE_FRAMES];

	request.with_lines = query->with_files || (query->frame_keys & XP_KEY_BIT(XP_KEY_LINE));
	request.with_files = query->with_files;
	request.with_inlines = query->with_inlines;
	xp_resolve(namer->resolver, &request, &frames, &naming->span);
	naming->is_of_region = !frames.items[0].is_in_module;
	for (unsigned int i = 0; i < frames.count; i++) {
		named[i] = xp_name_frame(&namer->names, namer->host, request.site->domain, &frames.items[i]);
		if (query->frame_keys || query->with_files)
			named[i].place = place_of_frame(namer, &request, &frames.items[i], named[i].image);
	}
	return xp_add_location(&namer->profile->stacks, named, frames.count);
}

void xp_name_task(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_row_key *key,
		  struct xp_span *span)
{
	const unsigned int keys = namer->query->keys | xp_filter_keys(namer->query->filter);

	if (!(keys & TASK_KEYS))
		return;

	struct xp_strings *strings = &namer->profile->strings;
	const struct xp_resolved_task task = xp_resolve_task(namer->host, site, time, span);

	key->of[XP_KEY_PID] = task.pid;
	key->of[XP_KEY_TID] = task.tid;
	/* A page table may tell the process, but never the thread. */
	if (namer->query->marks_unknown_ids && !(site->flags & (XP_HAS_TASK | XP_HAS_GUEST_TASK))) {
		key->of[XP_KEY_PID] = task.pid ? task.pid : XP_NONE;
		key->of[XP_KEY_TID] = XP_NONE;
	}
	if (keys & XP_KEY_BIT(XP_KEY_PROCESS))
		key->of[XP_KEY_PROCESS] = xp_strings_add(strings, task.name);
	if (keys & XP_KEY_BIT(XP_KEY_PROGRAM))
		key->of[XP_KEY_PROGRAM] = xp_strings_add(strings, task.program);
	if (keys & XP_KEY_BIT(XP_KEY_THREAD_NAME))
		key->of[XP_KEY_THREAD_NAME] =
			xp_strings_add(strings, xp_resolve_thread(namer->host, site, &task, time, span));
}

uint32_t xp_name_hypercall(struct xp_namer *namer, const struct xp_site *site, uint64_t time)
{
	const struct xp_found_hypercall found =
		xp_find_hypercall(&namer->hypercalls, namer->resolver, namer->host, site, time);

	return found.is_known && !found.name ? XP_NONE : xp_strings_add(&namer->profile->strings, found.name);
}

/* The context of load_code(). */
struct code_request {
	struct xp_resolver *resolver;
	const struct xp_resolve_request *request;
};

static void load_code(const struct xp_sampled_code *sampled, struct xp_function_code *function)
{
	const struct code_request *wanted = sampled->context;

	xp_resolve_code(wanted->resolver, wanted->request, function);
}

/* The resolver has another pointer to the symbol for each build, and for each list of modules. */
static uint32_t call_code_hook(struct xp_namer *namer, const struct xp_resolve_request *request,
			       const struct xp_resolved_frame *leaf, struct xp_frame named)
{
	const struct xp_query_hooks *hooks = &namer->query->hooks;
	struct code_request wanted = {.resolver = namer->resolver, .request = request};
	const bool is_of_process = leaf->is_generated && leaf->layer == XENOPROF_MODE_USER;
	const struct xp_sampled_code sampled = {
		.frame = named,
		.domain = request->site->domain,
		.is_in_module = leaf->is_in_module,
		.address = leaf->address,
		.function = leaf->function,
		.scope = namer->nr_recordings,
		.instance = is_of_process ? request->site->pid : (uintptr_t)leaf->symbol,
		.load = load_code,
		.context = &wanted,
	};

	return hooks->code(hooks->code_context, &sampled);
}

static uint32_t place_of_leaf(struct xp_namer *namer, const struct xp_resolved_frame *leaf)
{
	const struct xp_place place = {
		.address = leaf->address,
		.function = leaf->function,
		.function_line = xp_name_line(&namer->profile->strings, &namer->query->naming, leaf->function_source),
	};

	return xp_profile_add_place(namer->profile, place);
}

static struct xp_name make_code(struct xp_namer *namer, struct naming *naming)
{
	const struct xp_query *query = namer->query;
	struct xp_profile *profile = namer->profile;
	struct xp_resolve_request request = naming->request;
	struct xp_row_key key = {.of[XP_KEY_MODE] = request.site->mode};
	struct xp_resolved_frames frames;

	request.with_lines = xp_query_has(query, XP_KEY_LINE);
	xp_resolve(namer->resolver, &request, &frames, &naming->span);

	/* With no inlined frames: its own time goes to the function that has the symbol. */
	const struct xp_resolved_frame *leaf = &frames.items[0];
	const struct xp_frame named = xp_name_frame(&namer->names, namer->host, request.site->domain, leaf);
	const unsigned int keys = xp_keys_of_code(query, named.image, leaf->is_wrong_build);
	const struct xp_leaf_status status = {
		.has_symbol = named.symbol != 0,
		.is_accepted = xp_filter_accepts_symbol(query->filter, profile, named.symbol),
		.unnamed = leaf->unnamed,
	};
	const bool is_for_hook =
		leaf->function_end && status.is_accepted && xp_query_wants_code(query, profile, named.symbol);

	naming->is_of_region = !leaf->is_in_module && !is_for_hook;
	if (leaf->function_end > leaf->address && leaf->address >= leaf->function) {
		naming->before = leaf->address - leaf->function;
		naming->after = leaf->function_end - 1 - leaf->address;
	}
	key.of[XP_KEY_IMAGE] = named.image;
	key.of[XP_KEY_SYMBOL] = named.symbol;
	key.of[XP_KEY_LINE] = xp_name_line(&profile->strings, &query->naming, leaf->source);
	if (xp_query_has(query, XP_KEY_ADDRESS))
		key.of[XP_KEY_ADDRESS] = xp_profile_add_address(profile, leaf->address);
	if (is_for_hook && naming->may_call_hook)
		key.of[XP_KEY_CODE] = call_code_hook(namer, &request, leaf, named);
	if (keys & XP_KEY_BIT(XP_KEY_PLACE))
		key.of[XP_KEY_PLACE] = place_of_leaf(namer, leaf);
	xp_keep_keys(&key, keys);
	return (struct xp_name){.number = xp_add_code(&profile->rows, key), .status = status};
}

static struct recent_key recent_key_of(const struct naming *naming)
{
	const struct xp_site *site = naming->request.site;

	return (struct recent_key){
		.address = site->frames[naming->request.index],
		.page_table = site->page_table,
		.pid = site->pid,
		.domain = site->domain,
		.flags = site->flags & (XP_HAS_TASK | XP_HAS_GUEST_TASK | XP_NO_ADDRESS),
		.role = naming->role,
		.layer = xp_frame_layer(site, naming->request.index),
		.may_call_hook = naming->may_call_hook,
		.is_set = true,
	};
}

/* Returns whether the cache has taken it. */
static bool add_to_cache(struct xp_namer *namer, const struct naming *naming, uint64_t address, struct xp_name name)
{
	const struct xp_resolve_request *request = &naming->request;
	const struct xp_cached_region *region =
		xp_region_at(namer->regions, request->site, request->index, address, request->time);
	struct xp_name_cache *cache = &namer->caches[naming->role];
	const struct xp_name_key key = xp_key_in_region(region, address);
	const struct xp_span offsets = {
		.from = key.offset - MIN(key.offset, naming->before),
		.last = xp_saturating_sum(key.offset, naming->after),
	};

	/* A kernel that had no region until now may have the content of another. */
	if (xp_find_name_of(&cache->table, key).number != XP_NONE)
		return true;
	return xp_name_cache_add(cache, key, offsets, name);
}

static struct xp_name find_name(struct xp_namer *namer, struct naming *naming, struct xp_span *span)
{
	const struct xp_resolve_request *request = &naming->request;
	const bool has_address = request->index || !(request->site->flags & XP_NO_ADDRESS);
	const uint64_t address = xp_requested_address(xp_host_arch(namer->host), request);
	const struct xp_cached_region *region =
		xp_region_at(namer->regions, request->site, request->index, address, request->time);
	struct xp_name name = xp_find_name_of(&namer->caches[naming->role].table, xp_key_in_region(region, address));

	if (has_address && name.number != XP_NONE) {
		xp_span_narrow(span, region->times);
		return name;
	}

	const struct recent_key key = recent_key_of(naming);
	struct xp_recent_name *recent = &namer->recent[xp_hash(&key, sizeof(key)) >> (32 - RECENT_BITS)];

	if (!memcmp(&recent->key, &key, sizeof(key)) && xp_span_has(recent->span, request->time)) {
		xp_span_narrow(span, recent->span);
		return recent->name;
	}

	naming->span = XP_ALWAYS;
	if (naming->role >= XP_AS_CODE)
		name = make_code(namer, naming);
	else
		name = (struct xp_name){.number = make_location(namer, naming)};
	xp_span_narrow(span, naming->span);
	if (xp_out_of_memory() || (has_address && naming->is_of_region && add_to_cache(namer, naming, address, name)))
		return name;
	*recent = (struct xp_recent_name){.key = key, .span = naming->span, .name = name};
	return name;
}

struct xp_name xp_name_code(struct xp_namer *namer, const struct xp_site *site, uint64_t time, bool may_call_hook,
			    struct xp_span *span)
{
	struct naming naming = {
		.request = {.site = site, .time = time},
		.role = XP_AS_CODE + site->mode,
		.may_call_hook = may_call_hook,
	};

	return find_name(namer, &naming, span);
}

uint32_t xp_name_location(struct xp_namer *namer, const struct xp_site *site, unsigned int index, uint64_t time,
			  struct xp_span *span)
{
	struct naming naming = {
		.request = {.site = site, .index = index, .time = time},
		.role = index ? XP_AS_CALLER : XP_AS_PC,
	};

	return index && !site->frames[index] ? namer->gap : find_name(namer, &naming, span).number;
}

bool xp_namer_open(struct xp_namer *namer, struct xp_profile *profile, const struct xp_query *query,
		   const struct xp_host *host, struct xp_resolver *resolver)
{
	*namer = (struct xp_namer){
		.query = query,
		.host = host,
		.resolver = resolver,
		.needs_leaves = (query->keys | xp_filter_keys(query->filter)) & LEAF_KEYS,
		.lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP,
		.profile = profile,
		.nr_recordings = namer->nr_recordings + 1,
		.names = {.strings = &profile->strings, .naming = &query->naming},
		.regions = xp_region_cache_new(resolver, query),
		.recent = xp_alloc_array((size_t)1 << RECENT_BITS, sizeof(*namer->recent)),
	};
	if (xp_query_has(query, XP_KEY_STACK))
		namer->gap = xp_add_location(&profile->stacks, &(struct xp_frame){.is_gap = true}, 1);
	for (unsigned int role = 0; role < XP_NR_ROLES; role++)
		xp_name_cache_open(&namer->caches[role], &namer->lock,
				   role >= XP_AS_CODE && !(query->keys & KEYS_WITHIN_FUNCTIONS));
	return !xp_out_of_memory();
}

void xp_namer_close(struct xp_namer *namer)
{
	xp_frame_names_reset(&namer->names);
	for (unsigned int role = 0; role < XP_NR_ROLES; role++)
		xp_name_cache_close(&namer->caches[role]);
	free(namer->regions);
	free(namer->recent);
	xp_hypercall_finder_free(&namer->hypercalls);
}
