// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport -c: a block for each function, with its callers above it and its callees below. */
#include "oprofile/opreport/fields.h"
#include "oprofile/opreport/layouts.h"

#define RULE "-------------------------------------------------------------------------------\n"

/* The two groups of a block, in their order. */
enum side { CALLERS, CALLEES };

/* One line of a function's block. It has no padding, so that it can be a key. */
struct arc {
	uint32_t function;
	enum side side;
	uint32_t other; /* the caller or the callee; XP_NONE for "[self]", the function's own samples */
};

/* Functions are known by the numbers of their lines. */
struct graph {
	struct xp_op_lines functions; /* the value of each is where its arcs begin in their order */
	struct xp_interner arcs;      /* the value of each is its samples */
	XP_VECTOR(uint32_t) order;    /* of the arcs */
	struct xp_op_fields fields;
};

static const struct arc *arc_of(const struct graph *graph, uint32_t index)
{
	return xp_interned_key(&graph->arcs, index);
}

static uint64_t samples_of(const struct graph *graph, uint32_t index)
{
	return graph->arcs.entries.items[index].value;
}

static bool add_arc(struct graph *graph, uint32_t function, enum side side, uint32_t other, uint64_t samples)
{
	const struct arc arc = {.function = function, .side = side, .other = other};
	const uint32_t index = xp_intern(&graph->arcs, &arc, sizeof(arc));

	if (index == XP_NONE)
		return false;
	if (index == graph->order.count) {
		uint32_t *added = xp_push(&graph->order);

		if (!added)
			return false;
		*added = index;
	}
	graph->arcs.entries.items[index].value += samples;
	return true;
}

/* Returns the line of the frame's function, or XP_NONE if out of memory. */
static uint32_t add_function(struct graph *graph, const struct xp_frame *frame, uint32_t app, uint64_t own_samples)
{
	const bool is_under_app = xp_op_separates_mode(graph->functions.sheet->selection, frame->layer);
	const struct xp_op_key key = {
		.app = is_under_app ? app : frame->image,
		.image = frame->image,
		.symbol = frame->symbol,
	};
	const uint32_t function = xp_op_lines_add(&graph->functions, key, 0, own_samples);

	if (function == XP_NONE)
		return XP_NONE;
	if (!add_arc(graph, function, CALLEES, XP_NONE, own_samples))
		return XP_NONE;
	return function;
}

/* A call shows in the blocks of both functions. */
static bool add_call(struct graph *graph, uint32_t caller, uint32_t callee, uint64_t samples)
{
	if (!add_arc(graph, caller, CALLEES, callee, samples))
		return false;
	return add_arc(graph, callee, CALLERS, caller, samples);
}

static bool add_stack(struct graph *graph, const struct xp_op_cell *cell)
{
	struct xp_stack stack;
	const struct xp_frame *frames = stack.frames;
	uint32_t callee = XP_NONE;

	xp_get_stack(&graph->functions.sheet->profile->stacks, cell->stack, &stack);
	for (size_t i = 0; i < stack.depth; i++) {
		/* Nothing is known of who called whom across a gap. */
		if (frames[i].is_gap) {
			callee = XP_NONE;
			continue;
		}

		const uint64_t own_samples = i == 0 && !cell->is_arc ? cell->samples : 0;
		const uint32_t function = add_function(graph, &frames[i], cell->function.app, own_samples);

		if (function == XP_NONE)
			return false;
		if (callee != XP_NONE && !add_call(graph, function, callee, cell->samples))
			return false;
		callee = function;
	}
	return true;
}

/* Arcs with equal samples go in the order in which their names first came, with "[self]" last. */
static uint64_t tie_breaker(const struct graph *graph, const struct arc *arc)
{
	if (arc->other == XP_NONE)
		return UINT64_MAX;
	return (uint64_t)xp_op_line_key(&graph->functions, arc->other)->symbol << 32 | arc->other;
}

/* Within a block, the arcs with the most samples lie next to the function: callers rise, and callees fall. */
static int compare_arcs(const void *left, const void *right, void *context)
{
	const struct graph *graph = context;
	const uint32_t a_index = *(const uint32_t *)left;
	const uint32_t b_index = *(const uint32_t *)right;
	const struct arc *a = arc_of(graph, a_index);
	const struct arc *b = arc_of(graph, b_index);
	const int rising = XP_ORDER(samples_of(graph, a_index), samples_of(graph, b_index));

	if (a->function != b->function)
		return XP_ORDER(a->function, b->function);
	if (a->side != b->side)
		return XP_ORDER(a->side, b->side);
	if (rising)
		return a->side == CALLERS ? rising : -rising;
	return XP_ORDER(tie_breaker(graph, a), tie_breaker(graph, b));
}

/* Sort them, and note where those of each function begin. */
static void sort_arcs(struct graph *graph)
{
	qsort_r(graph->order.items, graph->order.count, sizeof(*graph->order.items), compare_arcs, graph);

	/* Going backwards, the last position to be noted for a function is its first. */
	for (size_t i = graph->order.count; i-- > 0;)
		*xp_op_line_value(&graph->functions, arc_of(graph, graph->order.items[i])->function) = i;
}

/* Write a function's arcs of one side, which begin at that position of the order. Returns the position after them. */
static size_t write_arcs(const struct graph *graph, size_t first, uint32_t function, enum side side)
{
	uint64_t total = 0;
	uint64_t running = 0;
	size_t end;

	for (end = first; end < graph->order.count; end++) {
		const struct arc *arc = arc_of(graph, graph->order.items[end]);

		if (arc->function != function || arc->side != side)
			break;
		total += samples_of(graph, graph->order.items[end]);
	}
	for (size_t i = first; i < end; i++) {
		const uint32_t other = arc_of(graph, graph->order.items[i])->other;
		const uint64_t samples = samples_of(graph, graph->order.items[i]);
		const struct xp_op_figures figures = {.counts = &samples, .totals = &total, .running = &running};

		fputs("  ", graph->fields.sheet->out);
		if (other == XP_NONE)
			xp_op_write_function(&graph->fields, xp_op_line_key(&graph->functions, function), figures,
					     " [self]");
		else
			xp_op_write_function(&graph->fields, xp_op_line_key(&graph->functions, other), figures, "");
	}
	return end;
}

static void write_blocks(const struct graph *graph)
{
	const struct xp_op_lines *functions = &graph->functions;
	uint64_t running = 0;

	xp_op_write_titles(&graph->fields);
	fputs(RULE, functions->sheet->out);
	xp_each (function, &functions->order) {
		const struct xp_op_figures figures = {.counts = xp_op_line_counts(functions, *function),
						      .running = &running};
		const size_t first_caller = *xp_op_line_value(functions, *function);
		const size_t first_callee = write_arcs(graph, first_caller, *function, CALLERS);

		xp_op_write_function(&graph->fields, xp_op_line_key(functions, *function), figures, "");
		write_arcs(graph, first_callee, *function, CALLEES);
		fputs(RULE, functions->sheet->out);
	}
}

static void keep_included(struct xp_op_lines *functions)
{
	size_t kept = 0;

	xp_each (line, &functions->order)
		if (xp_op_includes_symbol(functions->sheet->selection, xp_op_line_key(functions, *line)->symbol))
			functions->order.items[kept++] = *line;
	functions->order.count = kept;
}

void xp_op_write_callgraph(const struct xp_op_sheet *sheet)
{
	struct graph graph = {.functions.sheet = sheet};

	xp_each (cell, &sheet->cells)
		if (!add_stack(&graph, cell))
			goto out;
	if (!graph.order.count)
		goto out;

	sort_arcs(&graph);
	/* Before any function is dropped, since each may still show as a caller or a callee. */
	graph.fields = xp_op_choose_fields(&graph.functions);
	keep_included(&graph.functions);
	xp_op_lines_sort(&graph.functions);
	write_blocks(&graph);
out:
	xp_op_lines_free(&graph.functions);
	xp_interner_free(&graph.arcs);
	free(graph.order.items);
}
