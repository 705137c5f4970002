/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats of a report. */
#ifndef XP_OUTPUT_FORMATS_H
#define XP_OUTPUT_FORMATS_H

#include "analysis/call_graph.h"
#include "analysis/hot_code.h"
#include "analysis/keys.h"
#include "analysis/timeline.h"
#include "output/filter_texts.h"
#include "output/json.h"
#include "output/layout.h"

/* All that a format is given to write. */
struct xp_report_view {
	const struct xp_profile *profile;
	struct xp_key_list keys;
	const struct xp_note_list *notes;
	const struct xp_filter_texts *filters;
	const struct xp_timeline *timeline; /* these three are empty unless the format needs them */
	const struct xp_slices *slices;
	const struct xp_hot_code *code;
	json_object *exits;		   /* if the format shows them and the input has any; or NULL */
	const struct xp_call_graph *graph; /* what the rows are; NULL where the format has stacks */
	double min_share;		   /* of a branch of its tree, in percent */
	struct xp_layout layout;
	bool colour;
};

/* What a format needs to know of the times of samples and of run states. */
enum xp_time_detail { XP_NO_TIMES, XP_BY_SLICE, XP_BY_SAMPLE };

/* A format: what it needs of a profile, and how to write it. */
struct xp_report_format {
	void (*write)(const struct xp_report_view *view, FILE *out);
	void (*check)(const struct xp_report_view *view, const struct xp_notifier *notifier); /* or NULL */
	const char *default_keys;
	enum xp_time_detail times; /* by sample, only the first event is shown */
	bool has_fixed_keys;	   /* the user cannot choose others */
	bool needs_stacks;
	bool needs_files; /* these two are as in struct xp_query */
	bool unknown_by_mode;
	bool shows_notes; /* if not, they go to the listener */
	bool shows_exits, shows_code;
};

/* NULL if there is no such format. */
const struct xp_report_format *xp_report_format(enum xp_format format);
/* For annotations, exits and waits: whether it is one of those that a grid can be written in. */
bool xp_check_grid_format(enum xp_format format, struct xp_error *error);
/* Flush the stream, and check that all has reached it. */
bool xp_finish_output(FILE *out, struct xp_error *error);

/* Each is in the file or the folder of its name. */
void xp_write_table(const struct xp_report_view *view, FILE *out);
void xp_write_brief(const struct xp_report_view *view, FILE *out);
void xp_write_folded(const struct xp_report_view *view, FILE *out);
void xp_write_pprof(const struct xp_report_view *view, FILE *out);
void xp_write_html(const struct xp_report_view *view, FILE *out);
void xp_write_firefox(const struct xp_report_view *view, FILE *out);
void xp_write_trace(const struct xp_report_view *view, FILE *out);
void xp_check_trace(const struct xp_report_view *view, const struct xp_notifier *notifier);

/* data.c */
void xp_write_json(const struct xp_report_view *view, FILE *out);
void xp_write_csv(const struct xp_report_view *view, FILE *out);
/* A new object with all of the JSON format but its rows. */
json_object *xp_json_summary(const struct xp_report_view *view);

#endif
