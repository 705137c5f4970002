// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each way from one instruction to another says how the depth of the stack differs between them. That joins the
 * instructions into groups, about one for each function. The depth is 0 at a return, and where a call arrives, which
 * gives it for the whole group. A group in which any of this disagrees gets no sizes.
 */
#include "arch/x86/frame_sizes.h"
#include "arch/x86/instruction.h"

enum { WORD = 8, CALL_ALIGNMENT = 16, MAX_DEPTH = 1 << 24, MAX_SWEEPS = 64, MAX_PADDING = 64 };

/* An instruction, as a member of its group. */
struct node {
	uint32_t start;	 /* from that of the code */
	uint32_t target; /* an index; XP_NONE if it has none in this code */
	int32_t growth;
	uint32_t parent; /* the group's root is its own */
	int32_t depth;	 /* beyond its parent's */
	uint8_t flow;	 /* enum xp_x86_flow */
	bool loses_sp : 1, pushes_fp : 1;
	bool leaves_code : 1;		  /* its target is outside */
	bool is_called : 1, is_taken : 1; /* by a call; as an address, in the code or in data */
	bool returns : 1;		  /* a return can be reached from it */

	/* Of a root. */
	bool is_bad : 1, is_anchored : 1, has_calls : 1, is_misaligned : 1;
	int32_t anchor;	  /* its own depth */
	int32_t fp_depth; /* the least that a push of the frame pointer leads to, or 0 */
};

/* The code, and its instructions in their order. */
struct graph {
	const struct xp_program_part *code;
	XP_VECTOR(struct node) nodes;
	uint32_t *index_at; /* for each byte: 1 + the index of the instruction that starts there, or 0 */
};

static uint32_t index_of(const struct graph *graph, uint64_t address)
{
	const uint64_t place = address - graph->code->address;

	return place < graph->code->size ? graph->index_at[place] - 1 : XP_NONE;
}

static bool is_transfer(const struct node *node)
{
	return node->flow == XP_X86_BRANCH || node->flow == XP_X86_JUMP || node->flow == XP_X86_CALL;
}

/* For now, a target is its place in the code. */
static bool list_instructions(struct graph *graph)
{
	const struct xp_program_part *code = graph->code;

	for (uint32_t at = 0; at < code->size;) {
		const struct xp_x86_instruction decoded =
			xp_x86_decode(code->bytes + at, code->size - at, code->address + at);
		const bool is_inside = decoded.target && decoded.target - code->address < code->size;
		const uint32_t index = (uint32_t)graph->nodes.count;
		struct node *node = xp_push(&graph->nodes);

		if (!node)
			return false;
		*node = (struct node){
			.start = at,
			.target = is_inside ? (uint32_t)(decoded.target - code->address) : XP_NONE,
			.growth = decoded.growth,
			.parent = index,
			.flow = (uint8_t)decoded.flow,
			.loses_sp = decoded.loses_sp,
			.pushes_fp = decoded.pushes_fp,
			.leaves_code = !is_inside,
		};
		graph->index_at[at] = index + 1;
		at += decoded.length;
	}
	return true;
}

static void find_targets(struct graph *graph)
{
	xp_each (node, &graph->nodes) {
		if (node->target != XP_NONE)
			node->target = index_of(graph, graph->code->address + node->target);
		if (node->target == XP_NONE)
			continue;
		if (node->flow == XP_X86_CALL)
			graph->nodes.items[node->target].is_called = true;
		else if (!is_transfer(node))
			graph->nodes.items[node->target].is_taken = true;
	}
}

/* In a program that can be moved, its relocations have the addresses. */
static void find_pointers(struct graph *graph, const struct xp_program_part *data)
{
	for (uint64_t at = -data->address % WORD; at + WORD <= data->size; at += WORD) {
		const uint32_t index = index_of(graph, xp_load(data->bytes + at, WORD));

		if (index != XP_NONE)
			graph->nodes.items[index].is_taken = true;
	}
}

/* Behind a call that never returns comes another function, or another part of this one. */
static bool falls_through(const struct graph *graph, const struct node *node)
{
	const struct node *end = graph->nodes.items + graph->nodes.count;
	const struct node *next = node + 1;

	if (next == end || node->flow == XP_X86_RETURN || node->flow == XP_X86_STOP)
		return false;
	if (node->flow != XP_X86_CALL)
		return node->flow != XP_X86_JUMP && node->flow != XP_X86_JUMP_INDIRECT;
	if (node->target != XP_NONE && !graph->nodes.items[node->target].returns)
		return false;
	while (next + 1 < end && next->flow == XP_X86_PADDING && next - node < MAX_PADDING)
		next++;
	return !next->is_called && !next->is_taken;
}

static bool reaches_return(const struct graph *graph, const struct node *node)
{
	if (node->flow == XP_X86_RETURN || node->flow == XP_X86_JUMP_INDIRECT)
		return true;
	if ((node->flow == XP_X86_JUMP || node->flow == XP_X86_BRANCH) &&
	    (node->target == XP_NONE || graph->nodes.items[node->target].returns))
		return true;
	return falls_through(graph, node) && node[1].returns;
}

static void find_returns(struct graph *graph)
{
	bool has_changed = true;

	for (int sweep = 0; has_changed && sweep < MAX_SWEEPS; sweep++) {
		has_changed = false;
		for (size_t i = graph->nodes.count; i--;) {
			struct node *node = &graph->nodes.items[i];

			if (!node->returns && reaches_return(graph, node)) {
				node->returns = true;
				has_changed = true;
			}
		}
	}
}

/* Sets *depth to how much deeper the node is than its root. Each node on the way gets the root for its parent. */
static struct node *root_of(struct graph *graph, struct node *node, int64_t *depth)
{
	struct node *nodes = graph->nodes.items;
	struct node *root = node;

	for (*depth = 0; root != &nodes[root->parent]; root = &nodes[root->parent])
		*depth += root->depth;
	root->is_bad |= *depth > MAX_DEPTH || *depth < -MAX_DEPTH;
	for (int64_t left = *depth; node != root;) {
		struct node *parent = &nodes[node->parent];
		const int32_t step = node->depth;

		node->parent = (uint32_t)(root - nodes);
		node->depth = (int32_t)left;
		left -= step;
		node = parent;
	}
	return root;
}

/* The first instruction of a group is its root. */
static void join(struct graph *graph, struct node *from, struct node *to)
{
	int64_t from_depth, to_depth;
	struct node *from_root = root_of(graph, from, &from_depth);
	struct node *to_root = root_of(graph, to, &to_depth);
	const int64_t between_roots = from_depth + from->growth - to_depth;
	struct node *first = MIN(from_root, to_root);
	struct node *second = MAX(from_root, to_root);

	first->is_bad |= second->is_bad || between_roots > MAX_DEPTH || between_roots < -MAX_DEPTH;
	if (first == second) {
		first->is_bad |= between_roots != 0;
		return;
	}
	second->parent = (uint32_t)(first - graph->nodes.items);
	second->depth = (int32_t)(first == from_root ? between_roots : -between_roots);
}

/* A jump to a function that is also called leaves this one, and so does a jump out of the code. */
static bool is_tail_call(const struct graph *graph, const struct node *node)
{
	if (node->flow != XP_X86_JUMP && node->flow != XP_X86_BRANCH)
		return false;
	return node->target == XP_NONE ? node->leaves_code : graph->nodes.items[node->target].is_called;
}

static void join_all(struct graph *graph)
{
	xp_each (node, &graph->nodes) {
		const bool jumps = node->flow == XP_X86_JUMP || node->flow == XP_X86_BRANCH;

		if (falls_through(graph, node) && !node[1].is_called)
			join(graph, node, node + 1);
		if (jumps && node->target != XP_NONE && !is_tail_call(graph, node))
			join(graph, node, &graph->nodes.items[node->target]);
	}
}

static void anchor(struct node *root, int64_t depth)
{
	root->is_bad |= root->is_anchored && root->anchor != -depth;
	root->is_anchored = true;
	root->anchor = (int32_t)-depth;
}

static void anchor_all(struct graph *graph)
{
	xp_each (node, &graph->nodes) {
		int64_t depth;
		struct node *root = root_of(graph, node, &depth);

		root->is_bad |= node->loses_sp;
		/* A jump into the middle of an instruction shows that this is data. */
		root->is_bad |= is_transfer(node) && node->target == XP_NONE && !node->leaves_code;
		if (node->is_called || node->flow == XP_X86_RETURN || is_tail_call(graph, node))
			anchor(root, depth);
		if (node->flow == XP_X86_CALL) {
			root->has_calls = true;
			root->is_misaligned |= (depth + WORD) % CALL_ALIGNMENT != 0;
		}
	}
}

/*
 * A function that never returns, and is called only through a pointer, has no anchor. It is told from a case of a
 * switch by its calls: they are aligned only if it begins with nothing but a return address on the stack.
 */
static void anchor_endless(struct graph *graph)
{
	xp_each (node, &graph->nodes) {
		int64_t depth;
		struct node *root = root_of(graph, node, &depth);

		if (!root->is_anchored && node->is_taken && !depth && root->has_calls && !root->is_misaligned)
			anchor(root, 0);
	}
}

static void check_depths(struct graph *graph)
{
	xp_each (node, &graph->nodes) {
		int64_t depth;
		struct node *root = root_of(graph, node, &depth);

		depth += root->anchor;
		root->is_bad |= depth < 0 || depth > MAX_DEPTH;
		if (!root->is_bad && node->pushes_fp && (!root->fp_depth || depth + WORD < root->fp_depth))
			root->fp_depth = (int32_t)(depth + WORD);
	}
}

static void add_row(struct xp_frame_sizes *sizes, struct xp_frame_size row)
{
	const struct xp_frame_size *last = sizes->count ? &sizes->items[sizes->count - 1] : NULL;

	if (last && last->cfa_offset == row.cfa_offset && last->fp_offset == row.fp_offset)
		return;

	struct xp_frame_size *slot = xp_push(sizes);

	if (slot)
		*slot = row;
}

static void list_sizes(struct graph *graph, struct xp_frame_sizes *sizes)
{
	xp_each (node, &graph->nodes) {
		struct xp_frame_size row = {.start = node->start};
		int64_t depth;
		const struct node *root = root_of(graph, node, &depth);

		depth += root->anchor;
		if (root->is_anchored && !root->is_bad)
			row.cfa_offset = (uint32_t)(depth + WORD);
		if (row.cfa_offset && root->fp_depth && depth >= root->fp_depth)
			row.fp_offset = -(root->fp_depth + WORD);
		add_row(sizes, row);
	}
	add_row(sizes, (struct xp_frame_size){.start = (uint32_t)graph->code->size});
}

void xp_x86_derive_frame_sizes(const struct xp_program_part *code, const struct xp_program_part *data, size_t nr_data,
			       struct xp_frame_sizes *sizes)
{
	struct graph graph = {.code = code, .index_at = xp_alloc_array(code->size, sizeof(*graph.index_at))};

	if (graph.index_at && list_instructions(&graph)) {
		find_targets(&graph);
		for (size_t i = 0; i < nr_data; i++)
			find_pointers(&graph, &data[i]);
		find_returns(&graph);
		join_all(&graph);
		anchor_all(&graph);
		anchor_endless(&graph);
		check_depths(&graph);
		list_sizes(&graph, sizes);
	}
	free(graph.index_at);
	free(graph.nodes.items);
}
