// SPDX-License-Identifier: GPL-2.0-or-later
/* Views: one profile, loaded by every key that they may ask for, whose rows are made anew for each. */
#include "analysis/regroup.h"
#include "api/options.h"
#include "api/report.h"
#include "oprofile/input.h"

#define VIEW_KEYS \
	(XP_KEY_BIT(XP_KEY_DOMAIN) | XP_KEY_BIT(XP_KEY_VCPU) | XP_KEY_BIT(XP_KEY_MODE) | XP_KEY_BIT(XP_KEY_PROCESS) | \
	 XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_EVENT))

/* An input, and its last view. */
struct xp_views {
	struct xp_report_options source; /* with only what says which samples there are, and how they are named */
	struct xp_report report;
	struct xp_rows all;
	/* OProfile's sample files count calls apart from samples, so each view of them is read anew. */
	struct xp_report *legacy;
};

static bool load(struct xp_views *views, struct xp_error *error)
{
	struct xp_report *report = &views->report;

	if (!xp_reading_open(&report->reading, &views->source, error))
		return false;

	struct xp_query query = report->reading.query;

	query.keys = VIEW_KEYS | XP_KEY_BIT(XP_KEY_STACK);
	query.with_inlines = true;
	query.wrong_build_by_address = true;
	if (!xp_load_input(&report->profile, &query, &(struct xp_legacy_options){0}, error))
		return false;
	xp_inputs_close(&report->reading.inputs);
	xp_tell_report_notices(&views->source, &report->reading.notices, false);
	views->all = report->profile.rows;
	report->profile.rows = (struct xp_rows){0};
	return true;
}

struct xp_views *xp_views_open_sized(const struct xp_report_options *given, struct xp_error *error, size_t size)
{
	struct xp_report_options options;

	if (!xp_take_report_options(&options, given, size, error))
		return NULL;

	struct xp_views *views = xp_alloc(sizeof(*views));

	if (views)
		views->source = (struct xp_report_options){
			.input = options.input,
			.more_inputs = options.more_inputs,
			.time = options.time,
			.images = options.images,
			.listener = options.listener,
			.notices = options.notices,
			.notes = options.notes,
			.progress = options.progress,
		};
	if (!xp_check_memory(views && load(views, error), error)) {
		xp_views_close(views);
		return NULL;
	}
	return views;
}

static bool regroup(struct xp_views *views, const struct xp_query *query, const char *domains, struct xp_error *error)
{
	struct xp_profile *profile = &views->report.profile;
	struct xp_domain_filter filter = {0};
	bool ok = xp_domain_filter_parse(&filter, domains);

	xp_each (word, &filter.list.words)
		if (ok && !xp_profile_has_domain(profile, *word))
			ok = xp_fail(error, XP_ERROR_NOT_FOUND, "the recording has no domain '%s'", *word);
	ok = ok && xp_regroup(profile, &views->all, query, &filter);
	xp_domain_filter_free(&filter);
	return ok;
}

static bool change_view(struct xp_views *views, const struct xp_report_options *options, struct xp_error *error)
{
	struct xp_report *report = &views->report;
	const struct xp_loaded loaded = {
		.profile = &report->profile, .keys = &report->view.keys, .graph = &report->graph};

	xp_call_graph_free(&report->graph);
	report->graph = (struct xp_call_graph){0};
	xp_report_set_view(report, options);
	if (!xp_choose_rows(options, loaded, error))
		return false;
	if (report->view.keys.bits & ~VIEW_KEYS)
		return xp_fail_option(error, XP_OPTION_KEYS,
				      "the keys of a view are domain, vcpu, mode, process, image, symbol and event");

	const struct xp_query query = xp_query_for(&report->reading, report->format, loaded);

	if (!regroup(views, &query, options->domains, error))
		return false;
	if (report->profile.events.count > 1)
		xp_key_list_add(loaded.keys, XP_KEY_EVENT);
	return report->graph.kind == XP_GRAPH_NONE ||
	       xp_make_call_graph(&report->graph, &report->profile, &query, error);
}

struct xp_report *xp_views_report_sized(struct xp_views *views, const struct xp_report_options *given,
					struct xp_error *error, size_t size)
{
	struct xp_report_options wanted;
	struct xp_report_options options = views->source;

	if (!xp_take_report_options(&wanted, given, size, error))
		return NULL;
	options.format = XP_FORMAT_BRIEF;
	options.keys = wanted.keys;
	options.domains = wanted.domains;
	options.children = wanted.children;
	options.callers = wanted.callers;
	options.callees = wanted.callees;
	options.max_rows = wanted.max_rows;
	options.screen_columns = wanted.screen_columns;
	if (!views->report.profile.is_legacy)
		return xp_check_memory(change_view(views, &options, error), error) ? &views->report : NULL;

	options.notes = XP_NOTES_NONE;
	options.notices.notice = NULL;
	xp_report_close(views->legacy);
	views->legacy = xp_report_open(&options, error);
	return views->legacy;
}

void xp_views_close(struct xp_views *views)
{
	if (!views)
		return;
	xp_report_close(views->legacy);
	xp_report_free(&views->report);
	xp_rows_free(&views->all);
	free(views);
}
