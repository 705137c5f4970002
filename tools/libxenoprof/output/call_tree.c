// SPDX-License-Identifier: GPL-2.0-or-later
/* Draws a tree of calls. It is indented only where it branches, so that a long chain of calls stays narrow. */
#include <inttypes.h>

#include "output/call_tree.h"
#include "output/labels.h"

/* To fit a screen, no branch is left out that has this percentage. */
enum { MAX_FITTED_SHARE = 20 };

/* A tree that is being drawn. */
struct tree {
	const struct xp_report_view *view;
	const struct xp_call_node *nodes;
	uint32_t *order;       /* of the nodes: by parent, and then with the most samples first */
	uint32_t *first_child; /* by node: where its children begin in that order */
	size_t nr_nodes;
	uint32_t root;
	double least; /* samples that a node needs */
	struct xp_buffer indent, label;
	struct xp_grid grid;
};

static const char *root_name(const struct xp_report_view *view)
{
	return xp_profile_string(view->profile, view->graph->name);
}

void xp_write_function_totals(const struct xp_report_view *view, uint32_t event, FILE *out)
{
	const struct xp_call_graph *graph = view->graph;
	const uint64_t busy = view->profile->events.items[event].busy;
	const uint64_t total = graph->nodes.items[event].samples;
	const uint64_t own = graph->own_samples.items[event];

	fprintf(out, "%s is on the stack of %" PRIu64 " samples (%.2f%%), and %" PRIu64 " (%.2f%%) are its own.\n",
		root_name(view), total, xp_percent(total, busy), own, xp_percent(own, busy));
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct tree *tree = context;
	const struct xp_call_node *a = &tree->nodes[*(const uint32_t *)left];
	const struct xp_call_node *b = &tree->nodes[*(const uint32_t *)right];

	if (a->parent != b->parent)
		return XP_ORDER(a->parent, b->parent);
	return a->samples != b->samples ? XP_ORDER(b->samples, a->samples) : XP_ORDER(a, b);
}

static void sort_nodes(struct tree *tree)
{
	for (uint32_t i = 0; i < tree->nr_nodes; i++)
		tree->order[i] = i;
	qsort_r(tree->order, tree->nr_nodes, sizeof(*tree->order), compare_nodes, tree);
	for (uint32_t i = (uint32_t)tree->nr_nodes; i--;) {
		const uint32_t parent = tree->nodes[tree->order[i]].parent;

		if (parent != XP_NONE)
			tree->first_child[parent] = i;
	}
}

/* The child of that rank, if it is large enough to be shown; or XP_NONE. */
static uint32_t child_of(const struct tree *tree, uint32_t node, size_t rank)
{
	const size_t place = tree->first_child[node] + rank;
	const uint32_t child = place < tree->nr_nodes ? tree->order[place] : XP_NONE;

	if (child == XP_NONE || tree->nodes[child].parent != node || (double)tree->nodes[child].samples < tree->least)
		return XP_NONE;
	return child;
}

static void put_function(struct tree *tree, const struct xp_call_node *node)
{
	const struct xp_profile *profile = tree->view->profile;

	if (node->parent == XP_NONE) {
		xp_put_text(&tree->label, root_name(tree->view));
		return;
	}
	xp_put_frame(&tree->label, profile, &node->frame);
	if (node->is_recursion)
		xp_put_text(&tree->label, " (recursion)");
	if (node->frame.place && xp_profile_place(profile, node->frame.place)->line)
		xp_put_format(&tree->label, " at %s",
			      xp_profile_string(profile, xp_profile_place(profile, node->frame.place)->line));
}

static void add_line(struct tree *tree, const struct xp_call_node *node, const char *branch)
{
	const bool has_mode = node->parent != XP_NONE && !node->frame.is_gap;

	tree->label.size = 0;
	xp_put(&tree->label, tree->indent.data, tree->indent.size);
	xp_put_text(&tree->label, branch);
	put_function(tree, node);
	xp_grid_add_real(&tree->grid, xp_percent(node->samples, tree->nodes[tree->root].samples));
	xp_grid_add_number(&tree->grid, node->samples);
	xp_grid_add_text(&tree->grid, has_mode ? xp_mode_names[node->frame.layer] : "-");
	xp_grid_add_text(&tree->grid, xp_buffer_text(&tree->label));
}

/* NOLINTNEXTLINE(misc-no-recursion): a tree is no deeper than a stack. */
static void add_children(struct tree *tree, uint32_t node)
{
	const size_t indent = tree->indent.size;
	const bool branches = child_of(tree, node, 1) != XP_NONE;

	for (size_t rank = 0; child_of(tree, node, rank) != XP_NONE; rank++) {
		const uint32_t child = child_of(tree, node, rank);
		const bool is_last = child_of(tree, node, rank + 1) == XP_NONE;

		add_line(tree, &tree->nodes[child], !branches ? "" : (is_last ? "`- " : "|- "));
		if (branches)
			xp_put_text(&tree->indent, is_last ? "   " : "|  ");
		add_children(tree, child);
		tree->indent.size = MIN(tree->indent.size, indent);
	}
}

/* Returns the share that a node needed. */
static double fill_grid(struct tree *tree, size_t max_lines)
{
	const struct xp_call_node *root = &tree->nodes[tree->root];
	double share = tree->view->min_share;

	xp_grid_add_column(&tree->grid, NULL, "Of it", XP_COLUMN_PERCENT);
	xp_grid_add_column(&tree->grid, NULL, "Samples", XP_COLUMN_NUMBER);
	xp_grid_add_column(&tree->grid, NULL, "Mode", XP_COLUMN_TEXT);
	xp_grid_add_column(&tree->grid, NULL, "Function", XP_COLUMN_TEXT)->may_shorten = true;
	for (;;) {
		tree->least = share * (double)root->samples / 100;
		tree->grid.cells.count = 0;
		add_line(tree, root, "");
		add_children(tree, tree->root);
		if (!max_lines || xp_grid_rows(&tree->grid) <= max_lines || 2 * share > MAX_FITTED_SHARE)
			return share;
		share = MAX(2 * share, 1);
	}
}

void xp_write_call_tree(const struct xp_report_view *view, uint32_t event, size_t max_lines, FILE *out)
{
	const struct xp_call_graph *graph = view->graph;
	struct tree tree = {
		.view = view,
		.nodes = graph->nodes.items,
		.nr_nodes = graph->nodes.count,
		.root = event,
		.order = xp_alloc_array(graph->nodes.count, sizeof(uint32_t)),
		.first_child = xp_alloc_array(graph->nodes.count, sizeof(uint32_t)),
	};

	if (tree.order && tree.first_child) {
		sort_nodes(&tree);

		const double share = fill_grid(&tree, max_lines);

		fprintf(out, "\nEach function is above %s",
			graph->kind == XP_GRAPH_CALLERS ? "its callers" : "its callees");
		if (tree.least > 1)
			fprintf(out, "; branches under %g%% are left out", share);
		fputs(":\n", out);
		xp_grid_write_table(&tree.grid,
				    (struct xp_table_style){.colour = view->colour, .columns = view->layout.columns},
				    out);
	}
	xp_grid_free(&tree.grid);
	xp_buffer_free(&tree.indent);
	xp_buffer_free(&tree.label);
	free(tree.order);
	free(tree.first_child);
}
