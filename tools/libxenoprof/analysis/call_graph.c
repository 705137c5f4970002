// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks each distinct stack once. A row or a node is stamped with the last stack that it counted, for recursion. */
#include "analysis/call_graph.h"
#include "analysis/similar_names.h"

/* The key of a node. It has no padding. */
struct node_key {
	uint32_t parent;
	struct xp_frame frame;
};

/* A graph in the making. */
struct builder {
	struct xp_call_graph *graph;
	struct xp_profile *profile;
	const struct xp_query *query;
	struct xp_name_filter wanted;
	bool is_ambiguous;

	struct xp_rows rows;	     /* the new ones, whose contexts have the numbers of the old */
	XP_VECTOR(uint32_t) counted; /* for each, the stamp of the row that was counted last */
	struct xp_interner frames;   /* the values are 1 + their codes among the new rows; 0 if they are filtered out */
	struct xp_interner node_keys; /* numbered as the nodes; the values are such stamps */

	const struct xp_row *row; /* the old one that is in hand, and its stack */
	struct xp_stack stack;
};

static struct xp_row_key code_key_of(const struct builder *builder, const struct xp_frame *frame)
{
	struct xp_row_key key = {0};
	unsigned int keys = builder->query->keys;

	key.of[XP_KEY_MODE] = frame->layer;
	key.of[XP_KEY_IMAGE] = frame->image;
	key.of[XP_KEY_SYMBOL] = frame->symbol;
	key.of[XP_KEY_INLINED] = frame->is_inlined;
	if (frame->place) {
		const struct xp_place place = *xp_profile_place(builder->profile, frame->place);

		key.of[XP_KEY_LINE] = place.line;
		key.of[XP_KEY_ADDRESS] = xp_profile_add_address(builder->profile, place.address);
	}
	if (keys & XP_KEY_BIT(XP_KEY_SYMBOL))
		keys |= XP_KEY_BIT(XP_KEY_INLINED);
	if (builder->query->unknown_by_mode && !frame->image && (keys & XP_KEY_BIT(XP_KEY_IMAGE)))
		keys |= XP_KEY_BIT(XP_KEY_MODE);
	xp_keep_keys(&key, keys);
	return key;
}

/* XP_NONE if the frame is to have no row. */
static uint32_t code_of(struct builder *builder, const struct xp_frame *frame)
{
	const size_t nr_known = builder->frames.entries.count;
	const uint32_t index = xp_intern(&builder->frames, frame, sizeof(*frame));

	if (index == XP_NONE)
		return XP_NONE;

	uint64_t *value = &builder->frames.entries.items[index].value;

	if (index == nr_known && !frame->is_gap &&
	    xp_filter_accepts_frame(builder->query->filter, builder->profile, frame))
		*value = xp_add_code(&builder->rows, code_key_of(builder, frame)) + 1;
	return (uint32_t)*value - 1;
}

static uint32_t stamp_of(const struct builder *builder)
{
	return builder->row->id + 1;
}

/* Count the stack for a frame's row: in its total, or in a tree as its samples. Returns the row, or XP_NONE. */
static uint32_t count_in_row(struct builder *builder, const struct xp_frame *frame)
{
	const struct xp_row_parts parts = {
		.context = builder->profile->rows.by_id.items[builder->row->id].parts.context,
		.code = code_of(builder, frame),
	};
	const uint32_t row = parts.code == XP_NONE ? XP_NONE : xp_add_to_row(&builder->rows, parts, 0);

	if (row == XP_NONE || (row >= builder->counted.count && !xp_resize(&builder->counted, row + 1)))
		return XP_NONE;
	if (builder->counted.items[row] == stamp_of(builder))
		return row;
	builder->counted.items[row] = stamp_of(builder);
	if (builder->graph->kind == XP_GRAPH_TOTALS)
		xp_add_total(&builder->rows, row, builder->row->samples);
	else
		builder->rows.by_id.items[row].samples += builder->row->samples;
	return row;
}

/* The frame that has the sample as its own: the innermost that is not inlined. */
static size_t own_frame(const struct builder *builder)
{
	size_t own = 0;

	while (own + 1 < builder->stack.depth && builder->stack.frames[own].is_inlined)
		own++;
	return own;
}

static void add_to_totals(struct builder *builder)
{
	const size_t own = own_frame(builder);

	for (size_t i = 0; i < builder->stack.depth; i++) {
		const uint32_t row = count_in_row(builder, &builder->stack.frames[i]);

		if (i != own || row == XP_NONE)
			continue;
		builder->rows.by_id.items[row].samples += builder->row->samples;
		xp_add_late(&builder->rows, row, builder->row->late);
	}
}

static bool is_wanted(struct builder *builder, const struct xp_frame *frame)
{
	return xp_name_filter_accepts(&builder->wanted, &builder->profile->strings, frame->symbol);
}

/* Returns the node, or XP_NONE if out of memory. */
static uint32_t add_node(struct builder *builder, uint32_t parent, struct xp_frame frame, bool is_recursion)
{
	const struct node_key key = {.parent = parent, .frame = frame};
	const uint32_t node = xp_intern(&builder->node_keys, &key, sizeof(key));

	if (node == XP_NONE || node < builder->graph->nodes.count)
		return node;
	if (!xp_resize(&builder->graph->nodes, node + 1))
		return XP_NONE;
	builder->graph->nodes.items[node] =
		(struct xp_call_node){.parent = parent, .frame = frame, .is_recursion = is_recursion};
	return node;
}

static void count_in_node(struct builder *builder, uint32_t node)
{
	const uint64_t stamp = stamp_of(builder);
	uint64_t *counted = &builder->node_keys.entries.items[node].value;

	if (*counted != stamp)
		builder->graph->nodes.items[node].samples += builder->row->samples;
	*counted = stamp;
}

/* The node on the way from the root to this one that is the same function as the frame, or XP_NONE. */
static uint32_t find_on_path(struct builder *builder, uint32_t node, const struct xp_frame *frame)
{
	const struct xp_call_node *nodes = builder->graph->nodes.items;

	for (; nodes[node].parent != XP_NONE; node = nodes[node].parent) {
		const struct xp_frame *known = &nodes[node].frame;

		if (frame->symbol && known->symbol == frame->symbol && known->image == frame->image)
			return node;
	}
	return is_wanted(builder, frame) ? node : XP_NONE;
}

/* A function that is on the path already gets a leaf, and the walk goes on from where it was met first. */
static uint32_t step(struct builder *builder, uint32_t node, const struct xp_frame *frame)
{
	/* A run of frames that have no names is one line, since nothing would tell them apart. */
	if (!frame->symbol && !memcmp(frame, &builder->graph->nodes.items[node].frame, sizeof(*frame)) &&
	    builder->graph->nodes.items[node].parent != XP_NONE)
		return node;

	const uint32_t earlier = find_on_path(builder, node, frame);
	const uint32_t child = add_node(builder, node, *frame, earlier != XP_NONE);

	if (child == XP_NONE)
		return XP_NONE;
	count_in_node(builder, child);
	if (builder->graph->nodes.items[node].parent == XP_NONE)
		count_in_row(builder, frame);
	return earlier == XP_NONE ? child : earlier;
}

static void note_name(struct builder *builder, uint32_t name)
{
	struct xp_call_graph *graph = builder->graph;

	if (graph->name && graph->name != name)
		builder->is_ambiguous = true;
	graph->name = name;
}

/* Callers are met from the innermost frame out, and callees from the outermost in. */
static void add_to_tree(struct builder *builder)
{
	struct xp_call_graph *graph = builder->graph;
	const uint32_t root = builder->row->key.of[XP_KEY_EVENT];
	uint32_t node = XP_NONE;

	for (size_t i = 0; i < builder->stack.depth && !xp_out_of_memory(); i++) {
		const struct xp_frame *frame =
			&builder->stack.frames[graph->kind == XP_GRAPH_CALLERS ? i : builder->stack.depth - 1 - i];

		if (node != XP_NONE) {
			node = step(builder, node, frame);
		} else if (is_wanted(builder, frame)) {
			node = root;
			count_in_node(builder, root);
			note_name(builder, frame->symbol);
		}
	}
	if (node != XP_NONE && is_wanted(builder, &builder->stack.frames[own_frame(builder)]))
		graph->own_samples.items[root] += builder->row->samples;
}

static void add_roots(struct builder *builder)
{
	const size_t nr_events = builder->profile->events.count;

	xp_name_filter_add_function(&builder->wanted, builder->graph->symbol);
	xp_resize(&builder->graph->own_samples, nr_events);
	for (uint32_t event = 0; event < nr_events; event++)
		add_node(builder, XP_NONE, (struct xp_frame){.image = event}, false);
}

static bool fail_unknown_symbol(const struct builder *builder, struct xp_error *error)
{
	struct xp_similar_names similar = {.wanted = builder->graph->symbol, .strings = &builder->profile->strings};
	struct xp_stack stack;

	xp_each_row (row, &builder->profile->rows) {
		xp_get_stack(&builder->profile->stacks, row->key.of[XP_KEY_STACK], &stack);
		for (size_t i = 0; i < stack.depth; i++)
			xp_similar_names_offer(&similar, stack.frames[i].symbol);
	}
	return xp_fail_no_function(&similar, "is on the stack of any sample that was chosen", error);
}

static bool replace_rows(struct builder *builder)
{
	struct xp_profile *profile = builder->profile;

	builder->rows.contexts = profile->rows.contexts;
	profile->rows.contexts = (struct xp_interner){0};
	xp_rows_free(&profile->rows);
	profile->rows = builder->rows;
	builder->rows = (struct xp_rows){0};
	return xp_profile_sort_rows(profile);
}

static bool build(struct builder *builder, struct xp_error *error)
{
	const bool has_tree = xp_graph_has_tree(builder->graph);
	size_t index = 0;

	if (has_tree)
		add_roots(builder);
	xp_each_row (row, &builder->profile->rows) {
		if (xp_out_of_memory())
			return xp_no_memory(error);
		builder->row = row;
		xp_prefetch_stack_at(builder->profile, index++);
		xp_get_stack(&builder->profile->stacks, row->key.of[XP_KEY_STACK], &builder->stack);
		if (has_tree)
			add_to_tree(builder);
		else
			add_to_totals(builder);
	}
	if (has_tree && !builder->graph->name)
		return fail_unknown_symbol(builder, error);
	if (builder->is_ambiguous)
		builder->graph->name = xp_strings_add(&builder->profile->strings, builder->graph->symbol);
	return replace_rows(builder) || xp_no_memory(error);
}

bool xp_make_call_graph(struct xp_call_graph *graph, struct xp_profile *profile, const struct xp_query *query,
			struct xp_error *error)
{
	struct builder builder = {.graph = graph, .profile = profile, .query = query};
	const bool ok = build(&builder, error);

	xp_name_filter_free(&builder.wanted);
	xp_rows_free(&builder.rows);
	xp_interner_free(&builder.frames);
	xp_interner_free(&builder.node_keys);
	free(builder.counted.items);
	return ok;
}

void xp_call_graph_free(struct xp_call_graph *graph)
{
	free(graph->nodes.items);
	free(graph->own_samples.items);
}
