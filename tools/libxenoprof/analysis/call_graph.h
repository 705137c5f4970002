/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a profile's stacks to each function's total, and to one function's callers or callees. */
#ifndef XP_ANALYSIS_CALL_GRAPH_H
#define XP_ANALYSIS_CALL_GRAPH_H

#include "analysis/query.h"

/* What the rows of a report are. */
enum xp_graph_kind { XP_GRAPH_NONE, XP_GRAPH_TOTALS, XP_GRAPH_CALLERS, XP_GRAPH_CALLEES };

/* A function, as it is reached from the root of a tree of calls. Nodes are numbered by their places. */
struct xp_call_node {
	uint32_t parent; /* XP_NONE for a root */
	struct xp_frame frame;
	bool is_recursion; /* one of its ancestors is that function, and has what lies beyond it */
	uint64_t samples;  /* each counts once, however often its stack passes this way */
};

/* Set the first two fields, and leave the rest zero. */
struct xp_call_graph {
	enum xp_graph_kind kind;
	const char *symbol; /* whose callers or callees are wanted */

	/* For those. The first nodes are the roots, one for each event; a node comes after its parent. */
	XP_VECTOR(struct xp_call_node) nodes;
	XP_VECTOR(uint64_t) own_samples; /* of the function, by event */
	uint32_t name;			 /* its whole name; or the symbol, if several go by that */
};

static inline bool xp_graph_has_tree(const struct xp_call_graph *graph)
{
	return graph && (graph->kind == XP_GRAPH_CALLERS || graph->kind == XP_GRAPH_CALLEES);
}

/* Replace the rows that a query with stacks has loaded by those of the graph. It fails if no stack has the symbol. */
bool xp_make_call_graph(struct xp_call_graph *graph, struct xp_profile *profile, const struct xp_query *query,
			struct xp_error *error);
void xp_call_graph_free(struct xp_call_graph *graph);

#endif
