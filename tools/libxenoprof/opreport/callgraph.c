// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport -c: each function between its callers and its callees. */
#include "opreport/opreport.h"

struct function {
	uint32_t image, symbol;
};

/* From a function to one of its callers or callees; to XP_NONE for its own samples. */
struct arc {
	uint32_t function, to_callee, other;
};

struct graph {
	const struct xp_sheet *sheet;
	struct xp_interner functions; /* the values are their own samples */
	struct xp_interner arcs;      /* the values are samples */
	XP_VECTOR(uint32_t) order;    /* of the arcs, as they are printed */
	bool several_images;
};

static const struct function *function_at(const struct graph *graph, uint32_t index)
{
	return xp_interned_key(&graph->functions, index);
}

static const struct arc *arc_at(const struct graph *graph, size_t position)
{
	return xp_interned_key(&graph->arcs, graph->order.items[position]);
}

static uint64_t samples_at(const struct graph *graph, size_t position)
{
	return graph->arcs.entries.items[graph->order.items[position]].value;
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
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(&graph->sheet->profile, cell->stack, &depth);
	uint32_t callee = XP_NONE;

	for (size_t i = 0; i < depth; i++) {
		const struct function function = {frames[i].image, frames[i].symbol};

		/* Nothing is known of who called whom across a gap. */
		if (frames[i].is_gap) {
			callee = XP_NONE;
			continue;
		}

		const uint32_t index = xp_intern(&graph->functions, &function, sizeof(function));
		const uint64_t own = i ? 0 : cell->samples;

		if (index == XP_NONE || !add_arc(graph, (struct arc){index, true, XP_NONE}, own))
			return false;
		graph->functions.entries.items[index].value += own;
		graph->several_images |= function.image != function_at(graph, 0)->image;
		if (callee != XP_NONE && (!add_arc(graph, (struct arc){index, true, callee}, cell->samples) ||
					  !add_arc(graph, (struct arc){callee, false, index}, cell->samples)))
			return false;
		callee = index;
	}
	return true;
}

/* Functions by their own samples; within one, callers rising and then callees falling. */
static int compare_arcs(const void *left, const void *right, void *context)
{
	const struct graph *graph = context;
	const uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct arc *a = xp_interned_key(&graph->arcs, i), *b = xp_interned_key(&graph->arcs, j);
	const struct xp_interned *functions = graph->functions.entries.items, *arcs = graph->arcs.entries.items;
	int order = XP_ORDER(functions[b->function].value, functions[a->function].value);

	if (!order)
		order = XP_ORDER(a->function, b->function);
	if (!order)
		order = XP_ORDER(a->to_callee, b->to_callee);
	if (!order)
		order = XP_ORDER(arcs[i].value, arcs[j].value) * (a->to_callee ? -1 : 1);
	return order ? order : XP_ORDER(i, j);
}

static void write_line(const struct graph *graph, const char *indent, uint32_t index, uint64_t samples, uint64_t total,
		       const char *suffix)
{
	const struct function *function = function_at(graph, index);

	fputs(indent, graph->sheet->out);
	xp_write_op_figures(graph->sheet, samples, total);
	if (graph->several_images)
		xp_write_op_image(graph->sheet, function->image);
	fprintf(graph->sheet->out, "%s%s\n", xp_op_symbol(graph->sheet, function->symbol), suffix);
}

/* Write the run of arcs of one function and direction that starts there, and return its end. */
static size_t write_group(const struct graph *graph, size_t first, bool shown)
{
	const struct arc *lead = arc_at(graph, first);
	uint64_t total = 0;
	size_t end = first;

	for (; end < graph->order.count && arc_at(graph, end)->function == lead->function &&
	       arc_at(graph, end)->to_callee == lead->to_callee;
	     end++)
		total += samples_at(graph, end);
	for (size_t i = first; shown && i < end; i++) {
		const bool self = arc_at(graph, i)->other == XP_NONE;

		write_line(graph, "  ", self ? lead->function : arc_at(graph, i)->other, samples_at(graph, i), total,
			   self ? " [self]" : "");
	}
	return end;
}

static void write_rule(FILE *out)
{
	fputs("-------------------------------------------------------------------------------\n", out);
}

static void write_graph(const struct graph *graph)
{
	const struct xp_sheet *sheet = graph->sheet;
	const uint64_t total = sheet->columns.items[0].total;

	xp_write_op_titles(sheet, false, graph->several_images);
	write_rule(sheet->out);
	for (size_t at = 0; at < graph->order.count;) {
		const struct arc *arc = arc_at(graph, at);
		const uint64_t own = graph->functions.entries.items[arc->function].value;
		const bool shown = xp_percent(own, total) >= sheet->options->threshold;

		if (shown && arc->to_callee)
			write_line(graph, "", arc->function, own, total, "");
		at = write_group(graph, at, shown);
		if (shown && arc->to_callee)
			write_rule(sheet->out);
	}
}

bool xp_write_op_callgraph(const struct xp_sheet *sheet)
{
	struct graph graph = {.sheet = sheet};
	bool ok = true;

	xp_each (cell, &sheet->cells)
		ok = ok && add_stack(&graph, cell);
	if (ok && graph.order.count) {
		qsort_r(graph.order.items, graph.order.count, sizeof(uint32_t), compare_arcs, &graph);
		write_graph(&graph);
	}
	xp_interner_free(&graph.functions);
	xp_interner_free(&graph.arcs);
	free(graph.order.items);
	return ok;
}
