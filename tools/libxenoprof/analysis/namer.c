// SPDX-License-Identifier: GPL-2.0-or-later
/* From a site to the key of its row. */
#include "analysis/hypercall_frames.h"
#include "analysis/namer.h"

#define TASK_KEYS \
	(XP_KEY_BIT(XP_KEY_PROCESS) | XP_KEY_BIT(XP_KEY_PID) | XP_KEY_BIT(XP_KEY_TID) | XP_KEY_BIT(XP_KEY_PROGRAM))
#define LEAF_KEYS \
	(XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_LINE) | XP_KEY_BIT(XP_KEY_ADDRESS))

/* A named stack in the making. */
struct stack {
	size_t depth;
	struct xp_frame frames[XP_MAX_STACK_DEPTH];
};

/* A gap may follow the last address, and an address has at least the frame that is not inlined. */
static void push_list(struct stack *stack, const struct xp_frame *frames, size_t count)
{
	if (stack->depth + count > XP_MAX_STACK_DEPTH - XP_MAX_FRAMES - 1) {
		frames += count - 1;
		count = 1;
	}
	memcpy(stack->frames + stack->depth, frames, count * sizeof(*frames));
	stack->depth += count;
}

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

/* Returns how many frames the address has. */
static unsigned int name_address(struct xp_namer *namer, const struct xp_resolve_request *request,
				 struct xp_frame named[XP_MAX_INLINE_FRAMES], struct xp_span *span)
{
	struct xp_resolved_frames frames;

	xp_resolve(namer->resolver, request, &frames, span);
	for (unsigned int i = 0; i < frames.count; i++) {
		named[i] = xp_name_frame(&namer->names, namer->host, request->site->domain, &frames.items[i]);
		if ((namer->query->frame_keys || request->with_files) && !named[i].is_gap)
			named[i].place = place_of_frame(namer, request, &frames.items[i], named[i].image);
	}
	return frames.count;
}

/* Stacks share most of their callers, so those are cached. */
static void push_caller(struct xp_namer *namer, const struct xp_resolve_request *request, struct stack *stack,
			struct xp_span *span)
{
	const struct xp_site *site = request->site;
	const struct xp_caller_key key = {
		.address = site->frames[request->index],
		.page_table = site->page_table,
		.pid = site->pid,
		.domain = site->domain,
		.layer = (uint8_t)xp_frame_layer(site, request->index),
		.flags = site->flags & (XP_HAS_TASK | XP_HAS_GUEST_TASK),
	};
	const uint64_t hash = (key.address ^ key.page_table ^ (uint64_t)key.pid << 32) * XP_HASH_FACTOR;
	struct xp_cached_caller *cached = &namer->callers[hash >> (64 - XP_CALLER_CACHE_BITS)];
	const bool is_cached = key.address && !memcmp(&cached->key, &key, sizeof(key)) &&
			       request->time >= cached->span.from && request->time <= cached->span.last;

	if (!is_cached) {
		struct xp_frame frames[XP_MAX_INLINE_FRAMES];
		struct xp_span holds = XP_ALWAYS;
		const size_t count = name_address(namer, request, frames, &holds);
		const uint32_t list = xp_intern(&namer->frame_lists, frames, count * sizeof(*frames));

		if (list == XP_NONE)
			return;
		*cached = (struct xp_cached_caller){.key = key, .span = holds, .frames = list};
	}
	push_list(stack, xp_interned_key(&namer->frame_lists, cached->frames),
		  namer->frame_lists.entries.items[cached->frames].size / sizeof(struct xp_frame));
	span->from = MAX(span->from, cached->span.from);
	span->last = MIN(span->last, cached->span.last);
}

static uint32_t name_stack(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_span *span)
{
	struct xp_resolve_request request = {
		.site = site,
		.time = time,
		.with_lines = namer->query->with_files || (namer->query->frame_keys & XP_KEY_BIT(XP_KEY_LINE)),
		.with_files = namer->query->with_files,
		.with_inlines = namer->query->with_inlines,
	};
	struct stack stack;

	stack.depth = name_address(namer, &request, stack.frames, span);
	for (request.index = 1; request.index < site->nr_frames; request.index++)
		push_caller(namer, &request, &stack, span);

	const bool is_cut = site->flags & (XP_STACK_CUT | XP_STACK_UNJOINED);
	const bool ends_in_gap = stack.depth && stack.frames[stack.depth - 1].is_gap;

	if (is_cut && !ends_in_gap)
		stack.frames[stack.depth++] = (struct xp_frame){.is_gap = true};
	return xp_intern(&namer->profile->stacks, stack.frames, stack.depth * sizeof(*stack.frames));
}

static void name_task(struct xp_namer *namer, const struct xp_site *site, uint64_t time, unsigned int keys,
		      struct xp_row_key *row, struct xp_span *span)
{
	struct xp_strings *strings = &namer->profile->strings;
	const struct xp_resolved_task task = xp_resolve_task(namer->host, site, time, span);

	row->of[XP_KEY_PID] = task.pid;
	row->of[XP_KEY_TID] = task.tid;
	/* A page table may tell the process, but never the thread. */
	if (namer->query->marks_unknown_ids && !(site->flags & (XP_HAS_TASK | XP_HAS_GUEST_TASK))) {
		row->of[XP_KEY_PID] = task.pid ? task.pid : XP_NONE;
		row->of[XP_KEY_TID] = XP_NONE;
	}
	if (keys & XP_KEY_BIT(XP_KEY_PROCESS))
		row->of[XP_KEY_PROCESS] = xp_strings_add(strings, task.name);
	if (keys & XP_KEY_BIT(XP_KEY_PROGRAM))
		row->of[XP_KEY_PROGRAM] = xp_strings_add(strings, task.program);
	if (keys & XP_KEY_BIT(XP_KEY_THREAD_NAME))
		row->of[XP_KEY_THREAD_NAME] =
			xp_strings_add(strings, xp_resolve_thread(namer->host, site, &task, time, span));
}

/* Returns whether it is known. */
static bool name_hypercall(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_row_key *row)
{
	const struct xp_found_hypercall found = xp_find_hypercall(namer->resolver, namer->host, site, time);

	row->of[XP_KEY_HYPERCALL] =
		found.is_known && !found.name ? XP_NONE : xp_strings_add(&namer->profile->strings, found.name);
	return found.is_known;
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

/* Name the PC. Returns the keys that this row needs beyond the query's. */
static unsigned int name_leaf(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_row_key *row,
			      struct xp_span *span, struct xp_leaf_status *status)
{
	const struct xp_query *query = namer->query;
	struct xp_strings *strings = &namer->profile->strings;
	const struct xp_resolve_request request = {
		.site = site,
		.time = time,
		.with_lines = xp_query_has(query, XP_KEY_LINE),
	};
	struct xp_resolved_frames frames;
	unsigned int more_keys = 0;

	xp_resolve(namer->resolver, &request, &frames, span);

	/* With no inlined frames: its own time goes to the function that has the symbol. */
	const struct xp_resolved_frame *leaf = &frames.items[0];
	const struct xp_frame named = xp_name_frame(&namer->names, namer->host, site->domain, leaf);

	*status = (struct xp_leaf_status){.has_symbol = named.symbol != 0, .unnamed = (uint8_t)leaf->unnamed};
	row->of[XP_KEY_IMAGE] = named.image;
	row->of[XP_KEY_SYMBOL] = named.symbol;
	row->of[XP_KEY_LINE] = xp_name_line(strings, &query->naming, leaf->source);
	if (xp_query_has(query, XP_KEY_ADDRESS))
		row->of[XP_KEY_ADDRESS] = xp_profile_add_address(namer->profile, leaf->address);
	if (query->hooks.code && leaf->function_end && xp_filter_accepts(query->filter, namer->profile, row, false))
		row->of[XP_KEY_CODE] = call_code_hook(namer, &request, leaf, named);
	if (query->unknown_by_mode && !named.image && xp_query_has(query, XP_KEY_IMAGE))
		more_keys |= XP_KEY_BIT(XP_KEY_MODE);
	if (query->wrong_build_by_address && leaf->is_wrong_build && xp_query_has(query, XP_KEY_SYMBOL))
		more_keys |= XP_KEY_BIT(XP_KEY_PLACE);

	if ((query->keys | more_keys) & XP_KEY_BIT(XP_KEY_PLACE)) {
		const struct xp_place place = {
			.address = leaf->address,
			.function = leaf->function,
			.function_line = xp_name_line(strings, &query->naming, leaf->function_source),
		};

		row->of[XP_KEY_PLACE] = xp_profile_add_place(namer->profile, place);
	}
	return more_keys;
}

struct xp_leaf_status xp_name_site(struct xp_namer *namer, const struct xp_site *site, uint64_t time,
				   struct xp_row_key *row, struct xp_span *span)
{
	const struct xp_query *query = namer->query;
	const unsigned int needed = query->keys | xp_filter_keys(query->filter);
	unsigned int kept = query->keys | XP_KEY_BIT(XP_KEY_EVENT);
	struct xp_leaf_status status = {0};

	row->of[XP_KEY_DOMAIN] = site->domain;
	row->of[XP_KEY_MODE] = site->mode;
	if (needed & TASK_KEYS)
		name_task(namer, site, time, needed, row, span);
	if (needed & LEAF_KEYS)
		kept |= name_leaf(namer, site, time, row, span, &status);
	if (xp_query_has(query, XP_KEY_HYPERCALL))
		status.lacks_hypercall = !name_hypercall(namer, site, time, row);
	if (xp_query_has(query, XP_KEY_STACK))
		row->of[XP_KEY_STACK] = name_stack(namer, site, time, span);

	status.is_filtered_out =
		!xp_filter_accepts(query->filter, namer->profile, row, xp_query_has(query, XP_KEY_STACK));
	xp_keep_keys(row, kept);
	return status;
}

void xp_namer_begin(struct xp_namer *namer, struct xp_profile *profile, const struct xp_query *query,
		    const struct xp_host *host, struct xp_resolver *resolver)
{
	xp_frame_names_reset(&namer->names);
	xp_interner_clear(&namer->frame_lists);
	memset(namer->callers, 0, sizeof(namer->callers));
	namer->nr_recordings++;
	namer->profile = profile;
	namer->query = query;
	namer->host = host;
	namer->resolver = resolver;
	namer->names.strings = &profile->strings;
	namer->names.naming = &query->naming;
}

void xp_namer_free(struct xp_namer *namer)
{
	xp_frame_names_reset(&namer->names);
	xp_interner_free(&namer->frame_lists);
}
