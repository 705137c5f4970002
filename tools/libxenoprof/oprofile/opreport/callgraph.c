// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport -c: each function between its callers and its callees. */
#include "oprofile/opreport/opreport.h"

/* From a function to one of its callers or callees; to XP_NONE for its own samples. */
struct arc {
	uint32_t function, to_callee, other;
};

struct graph {
	struct xp_lines functions; /* the value of a key is where its arcs begin in their order */
	struct xp_interner arcs;   /* the values are samples */
	XP_VECTOR(uint32_t) order;
	struct xp_layout layout;
};

static const struct arc *arc_at(const struct graph *graph, size_t position)
{
	return xp_interned_key(&graph->arcs, graph->order.items[position]);
}

static const uint64_t *samples_at(const struct graph *graph, size_t position)
{
	return &graph->arcs.entries.items[graph->order.items[position]].value;
}

static bool add_arc(struct graph *graph, struct arc arc, uint64_t samples)
{
	const uint32_t index = xp_intern(&graph->arcs, &arc, sizeof(arc));

	if (index == XP_NONE || (index == graph->order.count && !xp_push(&graph->order)))
		return false;
	graph->order.items[index] = index;
	graph->arcs.entries.items[index].value += samples;
	return true;
}

static bool add_stack(struct graph *graph, const struct xp_cell *cell)
{
	const struct xp_sheet *sheet = graph->functions.sheet;
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(sheet->profile, cell->stack, &depth);
	uint32_t callee = XP_NONE;

	for (size_t i = 0; i < depth; i++) {
		/* Nothing is known of who called whom across a gap. */
		if (frames[i].is_gap) {
			callee = XP_NONE;
			continue;
		}

		const bool of_app = sheet->selection.separate &
				    (frames[i].layer == XENOPROF_MODE_USER ? XP_SEPARATE_LIB : XP_SEPARATE_KERNEL);
		const uint64_t own = i || cell->is_arc ? 0 : cell->samples;
		const uint32_t index =
			xp_lines_add(&graph->functions,
				     (struct xp_line_key){.app = of_app ? cell->function.app : frames[i].image,
							  .image = frames[i].image,
							  .symbol = frames[i].symbol},
				     0, own);

		if (index == XP_NONE || !add_arc(graph, (struct arc){index, true, XP_NONE}, own))
			return false;
		if (callee != XP_NONE && (!add_arc(graph, (struct arc){index, true, callee}, cell->samples) ||
					  !add_arc(graph, (struct arc){callee, false, index}, cell->samples)))
			return false;
		callee = index;
	}
	return true;
}

static uint64_t tie_breaker(const struct graph *graph, const struct arc *arc)
{
	return arc->other == XP_NONE ? UINT64_MAX
				     : (uint64_t)xp_line_key(&graph->functions, arc->other)->symbol << 32 | arc->other;
}

/* Within a function, callers rising and then callees falling. */
static int compare_arcs(const void *left, const void *right, void *context)
{
	const struct graph *graph = context;
	const uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct arc *a = xp_interned_key(&graph->arcs, i), *b = xp_interned_key(&graph->arcs, j);
	const struct xp_interned *arcs = graph->arcs.entries.items;
	int order = XP_ORDER(a->function, b->function);

	if (!order)
		order = XP_ORDER(a->to_callee, b->to_callee);
	if (!order)
		order = XP_ORDER(arcs[i].value, arcs[j].value) * (a->to_callee ? -1 : 1);
	return order ? order : XP_ORDER(tie_breaker(graph, a), tie_breaker(graph, b));
}

/* Write the run of a function's arcs of one direction that starts there, and return its end. */
static size_t write_group(const struct graph *graph, size_t first, uint32_t function, bool to_callee)
{
	uint64_t total = 0, running = 0;
	size_t end = first;

	for (; end < graph->order.count && arc_at(graph, end)->function == function &&
	       arc_at(graph, end)->to_callee == to_callee;
	     end++)
		total += *samples_at(graph, end);
	for (size_t i = first; i < end; i++) {
		const bool self = arc_at(graph, i)->other == XP_NONE;

		fputs("  ", graph->layout.sheet->out);
		xp_write_op_line(&graph->layout,
				 xp_line_key(&graph->functions, self ? function : arc_at(graph, i)->other),
				 (struct xp_figures){samples_at(graph, i), &total, &running}, self ? " [self]" : "");
	}
	return end;
}

static void write_rule(FILE *out)
{
	fputs("-------------------------------------------------------------------------------\n", out);
}

static void write_graph(struct graph *graph)
{
	struct xp_lines *functions = &graph->functions;
	uint64_t running = 0;

	qsort_r(graph->order.items, graph->order.count, sizeof(uint32_t), compare_arcs, graph);
	for (size_t i = graph->order.count; i--;)
		functions->keys.entries.items[arc_at(graph, i)->function].value = i;
	graph->layout = xp_op_layout(functions);
	xp_lines_arrange(functions);

	xp_write_op_titles(&graph->layout);
	write_rule(functions->sheet->out);
	xp_each (line, &functions->order) {
		const size_t callees = write_group(graph, functions->keys.entries.items[*line].value, *line, false);

		xp_write_op_line(&graph->layout, xp_line_key(functions, *line),
				 (struct xp_figures){xp_line_counts(functions, *line), NULL, &running}, "");
		write_group(graph, callees, *line, true);
		write_rule(functions->sheet->out);
	}
}

bool xp_write_op_callgraph(const struct xp_sheet *sheet)
{
	struct graph graph = {.functions.sheet = sheet};
	bool ok = true;

	xp_each (cell, &sheet->cells)
		ok = ok && add_stack(&graph, cell);
	if (ok && graph.order.count)
		write_graph(&graph);
	xp_lines_free(&graph.functions);
	xp_interner_free(&graph.arcs);
	free(graph.order.items);
	return ok;
}
