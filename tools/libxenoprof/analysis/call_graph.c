// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks each distinct stack once. A row or a node is stamped with the last stack that it counted, for recursion. */
#include "analysis/call_graph.h"
#include "analysis/similar_names.h"

/* What a row has beside its samples. */
struct row_extra {
	uint64_t total, late;
	const struct xp_row *counted;
};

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

	struct xp_interner rows;	    /* the new ones, and their samples */
	XP_VECTOR(struct row_extra) extras; /* as numbered by those */
	struct xp_interner node_keys;	    /* numbered as the nodes; the value is 1 + the row that was counted last */

	const struct xp_row *row; /* the old one that is in hand, and its stack */
	const struct xp_frame *frames;
	size_t depth;
};

static struct xp_row_key key_of(const struct builder *builder, const struct xp_frame *frame)
{
	struct xp_row_key key = builder->row->key;
	unsigned int keys = (builder->query->keys | XP_KEY_BIT(XP_KEY_EVENT)) & ~XP_KEY_BIT(XP_KEY_STACK);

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

/* Count the stack in the total of a frame's row. Returns the row; XP_NONE if it has none. */
static uint32_t count_in_row(struct builder *builder, const struct xp_frame *frame)
{
	if (frame->is_gap || !xp_filter_accepts_frame(builder->query->filter, builder->profile, frame))
		return XP_NONE;

	const struct xp_row_key key = key_of(builder, frame);
	const uint32_t row = xp_intern(&builder->rows, &key, sizeof(key));

	if (row == XP_NONE || (row >= builder->extras.count && !xp_resize(&builder->extras, row + 1)))
		return XP_NONE;

	struct row_extra *extra = &builder->extras.items[row];

	if (extra->counted != builder->row)
		extra->total += builder->row->samples;
	extra->counted = builder->row;
	return row;
}

/* The frame that has the sample as its own: the innermost that is not inlined. */
static size_t own_frame(const struct builder *builder)
{
	size_t own = 0;

	while (own + 1 < builder->depth && builder->frames[own].is_inlined)
		own++;
	return own;
}

static void add_to_totals(struct builder *builder)
{
	const size_t own = own_frame(builder);

	for (size_t i = 0; i < builder->depth; i++) {
		const uint32_t row = count_in_row(builder, &builder->frames[i]);

		if (i != own || row == XP_NONE)
			continue;
		builder->rows.entries.items[row].value += builder->row->samples;
		builder->extras.items[row].late += builder->row->late;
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
	const uint64_t stamp = (uint64_t)(builder->row - builder->profile->rows.items) + 1;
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

	for (size_t i = 0; i < builder->depth && !xp_out_of_memory(); i++) {
		const struct xp_frame *frame =
			&builder->frames[graph->kind == XP_GRAPH_CALLERS ? i : builder->depth - 1 - i];

		if (node != XP_NONE) {
			node = step(builder, node, frame);
		} else if (is_wanted(builder, frame)) {
			node = root;
			count_in_node(builder, root);
			note_name(builder, frame->symbol);
		}
	}
	if (node != XP_NONE && is_wanted(builder, &builder->frames[own_frame(builder)]))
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

	xp_each (row, &builder->profile->rows) {
		size_t depth;
		const struct xp_frame *frames = xp_profile_stack(builder->profile, row->key.of[XP_KEY_STACK], &depth);

		for (size_t i = 0; i < depth; i++)
			xp_similar_names_offer(&similar, frames[i].symbol);
	}
	return xp_fail_no_function(&similar, "is on the stack of any sample that was chosen", error);
}

static bool replace_rows(struct builder *builder)
{
	struct xp_profile *profile = builder->profile;

	if (!xp_profile_set_rows(profile, &builder->rows))
		return false;
	for (size_t id = 0; id < builder->extras.count; id++) {
		const struct row_extra *extra = &builder->extras.items[id];
		struct xp_row *row = &profile->rows.items[id];

		row->late = extra->late;
		if (builder->graph->kind == XP_GRAPH_TOTALS)
			row->total = extra->total;
		else
			row->samples = extra->total;
	}
	xp_profile_sort_rows(profile);
	return true;
}

static bool build(struct builder *builder, struct xp_error *error)
{
	const bool has_tree = xp_graph_has_tree(builder->graph);

	if (has_tree)
		add_roots(builder);
	xp_each (row, &builder->profile->rows) {
		if (xp_out_of_memory())
			return xp_no_memory(error);
		builder->row = row;
		builder->frames = xp_profile_stack(builder->profile, row->key.of[XP_KEY_STACK], &builder->depth);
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
	xp_interner_free(&builder.rows);
	xp_interner_free(&builder.node_keys);
	free(builder.extras.items);
	return ok;
}

void xp_call_graph_free(struct xp_call_graph *graph)
{
	free(graph->nodes.items);
	free(graph->own_samples.items);
}
