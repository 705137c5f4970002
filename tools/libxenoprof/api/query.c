// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options of a report to a query, and on to a profile. */
#include "api/report.h"
#include "oprofile/input.h"
#include "output/notices.h"

bool xp_reading_open(struct xp_reading *reading, const struct xp_report_options *options, struct xp_error *error)
{
	reading->query = (struct xp_query){
		.inputs = &reading->inputs,
		.domains = options->domains,
		.filter = &reading->filter,
		.images = options->images,
		.notifier = xp_notices_notifier(&reading->notices),
		.progress = options->progress,
	};
	reading->inputs.notifier = reading->query.notifier;
	if (options->time && !xp_time_range_parse(&reading->query.time, options->time, error))
		return false;
	if (!xp_filter_parse(&reading->filter, options, error))
		return false;
	if (!xp_inputs_add(&reading->inputs, options->input, error))
		return false;
	for (const char *const *input = options->more_inputs; input && *input; input++)
		if (!xp_inputs_add(&reading->inputs, *input, error))
			return false;
	return true;
}

void xp_reading_close(struct xp_reading *reading)
{
	xp_inputs_close(&reading->inputs);
	xp_filter_free(&reading->filter);
	xp_notices_free(&reading->notices);
}

/* A format that shows whole stacks has the totals in it already. */
static bool choose_graph(struct xp_call_graph *graph, const struct xp_report_options *options,
			 const struct xp_report_format *format, struct xp_error *error)
{
	const enum xp_option option = options->callers ? XP_OPTION_CALLERS : XP_OPTION_CALLEES;

	graph->symbol = options->callers ? options->callers : options->callees;
	if (!graph->symbol) {
		graph->kind = options->children && !format->needs_stacks ? XP_GRAPH_TOTALS : XP_GRAPH_NONE;
		return true;
	}
	graph->kind = options->callers ? XP_GRAPH_CALLERS : XP_GRAPH_CALLEES;
	if (options->children || (options->callers && options->callees))
		return xp_fail_option(error, option, "a report shows totals, callers or callees; give %s by itself",
				      xp_option_name(option));
	if (format->needs_stacks)
		return xp_fail_option(
			error, option,
			"%s is for a table, JSON or CSV. That format has whole stacks: filter them by symbol.",
			xp_option_name(option));
	if (!*graph->symbol)
		return xp_fail_option(error, option, "%s needs the name of a function", xp_option_name(option));
	return true;
}

static bool choose_keys(const struct xp_report_options *options, const struct xp_report_format *format,
			struct xp_loaded loaded, struct xp_error *error)
{
	if (options->keys && format->has_fixed_keys)
		return xp_fail_option(error, XP_OPTION_KEYS, "that format has a shape of its own; leave %s out",
				      xp_option_name(XP_OPTION_KEYS));
	if (!xp_key_list_parse(loaded.keys, options->keys ? options->keys : format->default_keys, error))
		return false;
	if (xp_graph_has_tree(loaded.graph))
		xp_key_list_add(loaded.keys, XP_KEY_SYMBOL);
	return true;
}

bool xp_choose_rows(const struct xp_report_options *options, struct xp_loaded loaded, struct xp_error *error)
{
	const struct xp_report_format *format = xp_report_format(options->format);

	if (!format)
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "this libxenoprof does not have that format");
	if (loaded.graph && !choose_graph(loaded.graph, options, format, error))
		return false;
	return choose_keys(options, format, loaded, error);
}

struct xp_query xp_query_for(const struct xp_reading *reading, const struct xp_report_format *format,
			     struct xp_loaded loaded)
{
	const bool has_graph = loaded.graph && loaded.graph->kind != XP_GRAPH_NONE;
	struct xp_query query = reading->query;

	query.keys = loaded.keys->bits;
	if (xp_query_has(&query, XP_KEY_TID))
		query.keys |= XP_KEY_BIT(XP_KEY_THREAD_NAME);
	if (format->needs_stacks || has_graph)
		query.keys |= XP_KEY_BIT(XP_KEY_STACK);
	if (has_graph)
		query.frame_keys = query.keys & (XP_KEY_BIT(XP_KEY_LINE) | XP_KEY_BIT(XP_KEY_ADDRESS));
	query.filter->defers_code = has_graph;
	query.with_inlines = true;
	query.marks_unknown_ids = true;
	query.unknown_by_mode = format->unknown_by_mode;
	query.wrong_build_by_address = !xp_query_has(&query, XP_KEY_STACK);
	query.with_files = format->needs_files;
	return query;
}

bool xp_load_for_format(struct xp_reading *reading, const struct xp_report_options *options, struct xp_loaded loaded,
			struct xp_error *error)
{
	const struct xp_report_format *format = xp_report_format(options->format);
	struct xp_profile *profile = loaded.profile;

	if (!xp_choose_rows(options, loaded, error))
		return false;
	if (!xp_reading_open(reading, options, error))
		return false;
	if (format->times == XP_BY_SAMPLE && loaded.timeline)
		xp_timeline_attach(loaded.timeline, &reading->query.hooks);
	if (format->times == XP_BY_SLICE && loaded.slices)
		xp_slices_attach(loaded.slices, &reading->query.hooks);

	const struct xp_query query = xp_query_for(reading, format, loaded);

	if (!xp_load_input(profile, &query, &(struct xp_legacy_options){0}, error))
		return false;
	if (profile->is_legacy && format->times == XP_BY_SAMPLE)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "OProfile's sample files have counts, and no times; export them as folded or pprof");
	if (query.filter->defers_code && !xp_make_call_graph(loaded.graph, profile, &query, error))
		return false;

	/* Samples of different events are never added together. */
	if (profile->events.count > 1 && format->times == XP_BY_SAMPLE)
		xp_notices_add(&reading->notices,
			       XP_NOTICE(EVENTS_OMITTED, .subject = profile->events.items[0].event.name));
	else if (profile->events.count > 1)
		xp_key_list_add(loaded.keys, XP_KEY_EVENT);
	return true;
}

void xp_tell_report_notices(const struct xp_report_options *options, const struct xp_notices *notices, bool are_shown)
{
	struct xp_note_list notes = {0};

	if (options->notices.notice)
		xp_tell_notices(notices, NULL, &(struct xp_listeners){.whole = options->notices});
	if (are_shown)
		return;
	xp_make_notes(&notes, notices, options->notes);
	xp_tell_notes(&notes, &options->listener);
	xp_notes_free(&notes);
}
