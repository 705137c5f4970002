/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the API that read samples share. */
#ifndef XP_API_REPORT_H
#define XP_API_REPORT_H

#include "analysis/notices.h"
#include "output/formats.h"

/* What a call that reads has: its inputs, a query of them, and the notices so far. It must not move once it is open. */
struct xp_reading {
	struct xp_inputs inputs;
	struct xp_query query;
	struct xp_filter filter;
	struct xp_notices notices;
};

/* It must be all zero. The query gets the options' filters and images. Close it after a failure too. */
bool xp_reading_open(struct xp_reading *reading, const struct xp_report_options *options, struct xp_error *error);
void xp_reading_close(struct xp_reading *reading);

/* What a load fills in, which must be empty. The last three may be NULL, and are then left out. */
struct xp_loaded {
	struct xp_profile *profile;
	struct xp_key_list *keys; /* to show */
	struct xp_timeline *timeline;
	struct xp_slices *slices;
	struct xp_call_graph *graph;
};

/* The options' keys, and their graph if the load has one. */
bool xp_choose_rows(const struct xp_report_options *options, struct xp_loaded loaded, struct xp_error *error);
/* What gives those, in that format. */
struct xp_query xp_query_for(const struct xp_reading *reading, const struct xp_report_format *format,
			     struct xp_loaded loaded);
/* Open the reading, and load a profile as the format needs it. */
bool xp_load_for_format(struct xp_reading *reading, const struct xp_report_options *options, struct xp_loaded loaded,
			struct xp_error *error);
/* Give the notices to the options' listeners; but not as text if the output shows them. */
void xp_tell_report_notices(const struct xp_report_options *options, const struct xp_notices *notices, bool are_shown);
/* exits.c: a new object, as "xenoprof exits --format json" would have it; NULL if the input has no trace. */
json_object *xp_exits_for_report(struct xp_reading *reading);

/* A loaded profile, with all that its format needs. */
struct xp_report {
	const struct xp_report_format *format;
	struct xp_listener listener;
	struct xp_profile profile;
	struct xp_timeline timeline;
	struct xp_slices slices;
	struct xp_hot_code code;
	struct xp_filter_texts filters;
	struct xp_call_graph graph;
	struct xp_reading reading;
	struct xp_note_list notes;
	struct xp_report_view view; /* of the above */

	/* The iterator over the rows. */
	size_t next_row;
	struct xp_row_info row;
};

/* report.c: show it as the options say, from its first row, with no keys yet. */
void xp_report_set_view(struct xp_report *report, const struct xp_report_options *options);
/* All that it holds. */
void xp_report_free(struct xp_report *report);

/* extras.c, after a load: give the hooks of the reading's query the run states of its traces, if it has any. */
void xp_load_run_states(struct xp_reading *reading);
/* An input need not have a trace. Any other cause gets a notice. */
void xp_note_trace_failure(struct xp_reading *reading, const struct xp_error *cause);
bool xp_load_hot_code(struct xp_hot_code *code, struct xp_reading *reading, const struct xp_profile *profile,
		      const struct xp_report_options *options, struct xp_error *error);

#endif
