// SPDX-License-Identifier: GPL-2.0-or-later
/* From a site to the key of its row. */
#include "analysis/namer.h"

#define TASK_KEYS \
	(XP_KEY_BIT(XP_KEY_PROCESS) | XP_KEY_BIT(XP_KEY_PID) | XP_KEY_BIT(XP_KEY_TID) | XP_KEY_BIT(XP_KEY_PROGRAM))
#define LEAF_KEYS (XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_LINE))

/* A named stack in the making. */
struct stack {
	size_t depth;
	struct xp_frame frames[XP_MAX_STACK_DEPTH];
};

/* The last place is kept for a gap. */
static void push_frame(struct stack *stack, struct xp_frame frame)
{
	if (stack->depth < XP_MAX_STACK_DEPTH - 1)
		stack->frames[stack->depth++] = frame;
}

static void push_frames(struct xp_namer *namer, const struct xp_resolve_request *request, struct stack *stack,
			struct xp_span *span)
{
	struct xp_resolved_frames frames;

	xp_resolve(namer->resolver, request, &frames, span);
	for (unsigned int i = 0; i < frames.count; i++)
		push_frame(stack, xp_name_frame(&namer->names, namer->host, request->site->domain, &frames.items[i]));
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
	struct xp_span holds = XP_ALWAYS;

	if (is_cached) {
		push_frame(stack, cached->frame);
		holds = cached->span;
	} else {
		const size_t first = stack->depth;

		push_frames(namer, request, stack, &holds);
		if (stack->depth == first + 1)
			*cached = (struct xp_cached_caller){.key = key, .span = holds, .frame = stack->frames[first]};
	}
	span->from = MAX(span->from, holds.from);
	span->last = MIN(span->last, holds.last);
}

static uint32_t name_stack(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_span *span)
{
	struct xp_resolve_request request = {.site = site, .time = time};
	struct stack stack;

	stack.depth = 0;
	push_frames(namer, &request, &stack, span);
	for (request.index = 1; request.index < site->nr_frames; request.index++)
		push_caller(namer, &request, &stack, span);

	const bool is_cut = site->flags & (XP_STACK_CUT | XP_STACK_UNJOINED);

	if (is_cut && stack.depth && !stack.frames[stack.depth - 1].is_gap)
		stack.frames[stack.depth++] = (struct xp_frame){.is_gap = true};
	return xp_intern(&namer->profile->stacks, stack.frames, stack.depth * sizeof(*stack.frames));
}

static void name_task(struct xp_namer *namer, const struct xp_site *site, uint64_t time, struct xp_row_key *row,
		      struct xp_span *span)
{
	const struct xp_resolved_task task = xp_resolve_task(namer->host, site, time, span);

	row->of[XP_KEY_PID] = task.pid;
	row->of[XP_KEY_TID] = task.tid;
	/* A page table may tell the process, but never the thread. */
	if (namer->query->marks_unknown_ids && !(site->flags & (XP_HAS_TASK | XP_HAS_GUEST_TASK))) {
		row->of[XP_KEY_PID] = task.pid ? task.pid : XP_NONE;
		row->of[XP_KEY_TID] = XP_NONE;
	}
	if (xp_query_has(namer->query, XP_KEY_PROCESS))
		row->of[XP_KEY_PROCESS] = xp_strings_add(&namer->profile->strings, task.name);
	if (xp_query_has(namer->query, XP_KEY_PROGRAM))
		row->of[XP_KEY_PROGRAM] = xp_strings_add(&namer->profile->strings, task.program);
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

	/* Its own time goes to the function that has the symbol, and not to one that is inlined there. */
	const struct xp_resolved_frame *leaf = &frames.items[frames.count - 1];
	const struct xp_frame named = xp_name_frame(&namer->names, namer->host, site->domain, leaf);

	*status = (struct xp_leaf_status){.has_symbol = named.symbol != 0, .unnamed = (uint8_t)leaf->unnamed};
	row->of[XP_KEY_IMAGE] = named.image;
	row->of[XP_KEY_SYMBOL] = named.symbol;
	row->of[XP_KEY_LINE] = xp_name_line(strings, &query->naming, leaf->source);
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
	unsigned int keys = namer->query->keys | XP_KEY_BIT(XP_KEY_EVENT);
	struct xp_leaf_status status = {0};

	row->of[XP_KEY_DOMAIN] = site->domain;
	row->of[XP_KEY_MODE] = site->mode;
	if (keys & TASK_KEYS)
		name_task(namer, site, time, row, span);
	if (keys & LEAF_KEYS)
		keys |= name_leaf(namer, site, time, row, span, &status);
	if (keys & XP_KEY_BIT(XP_KEY_STACK))
		row->of[XP_KEY_STACK] = name_stack(namer, site, time, span);

	for (unsigned int key = 0; key < XP_NR_KEYS; key++)
		if (!(keys & XP_KEY_BIT(key)))
			row->of[key] = 0;
	return status;
}

void xp_namer_begin(struct xp_namer *namer, struct xp_profile *profile, const struct xp_query *query,
		    const struct xp_host *host, struct xp_resolver *resolver)
{
	xp_frame_names_reset(&namer->names);
	memset(namer->callers, 0, sizeof(namer->callers));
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
}
