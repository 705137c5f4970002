/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats of a report. */
#ifndef XP_OUTPUT_FORMATS_H
#define XP_OUTPUT_FORMATS_H

#include "analysis/call_graph.h"
#include "analysis/keys.h"
#include "analysis/timeline.h"
#include "output/json.h"
#include "output/layout.h"

/* All that a format is given to write. */
struct xp_report_view {
	const struct xp_profile *profile;
	struct xp_key_list keys;
	const struct xp_note_list *notes;
	const struct xp_timeline *timeline; /* empty unless the format has hooks for it */
	json_object *exits;		    /* if the format shows them and the input has any; or NULL */
	const struct xp_call_graph *graph;  /* what the rows are; NULL where the format has stacks */
	double min_share;		    /* of a branch of its tree, in percent */
	struct xp_layout layout;
	bool colour;
};

/* A format: what it needs of a profile, and how to write it. */
struct xp_report_format {
	void (*write)(const struct xp_report_view *view, FILE *out);
	const char *default_keys;
	struct xp_query_hooks (*timeline_hooks)(struct xp_timeline *timeline); /* or NULL */
	bool has_fixed_keys; /* the user cannot choose others, and only the first event is shown */
	bool needs_stacks;
	bool unknown_by_mode; /* as in struct xp_query */
	bool shows_notes;     /* if not, they go to the listener */
	bool shows_exits;
};

/* NULL if there is no such format. */
const struct xp_report_format *xp_report_format(enum xp_format format);
/* For diffs, exits and waits: whether it is one of those that a grid can be written in. */
bool xp_check_grid_format(enum xp_format format, struct xp_error *error);
/* Flush the stream, and check that all has reached it. */
bool xp_finish_output(FILE *out, struct xp_error *error);

/* Each is in the file of its name. */
void xp_write_table(const struct xp_report_view *view, FILE *out);
void xp_write_brief(const struct xp_report_view *view, FILE *out);
void xp_write_folded(const struct xp_report_view *view, FILE *out);
void xp_write_pprof(const struct xp_report_view *view, FILE *out);
void xp_write_html(const struct xp_report_view *view, FILE *out);
void xp_write_trace(const struct xp_report_view *view, FILE *out);

/* data.c */
void xp_write_json(const struct xp_report_view *view, FILE *out);
void xp_write_csv(const struct xp_report_view *view, FILE *out);
/* A new object with all of the JSON format but its rows. */
json_object *xp_json_summary(const struct xp_report_view *view);

#endif
