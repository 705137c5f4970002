// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports of VM exits. */
#include "api/options.h"
#include "api/report.h"
#include "output/exits.h"

/* All that one such report holds. */
struct exit_report {
	struct xp_exit_analysis analysis;
	struct xp_reading reading;
	struct xp_note_list notes;
};

static void close_report(struct exit_report *report)
{
	xp_exit_analysis_free(&report->analysis);
	xp_reading_close(&report->reading);
	xp_notes_free(&report->notes);
	free(report);
}

/* Of the query of another report, or else of the options' own. */
static bool analyse(struct exit_report *report, const struct xp_exits_options *options, const struct xp_query *other,
		    struct xp_error *error)
{
	if (!other && !xp_reading_open(&report->reading, &options->report, error))
		return false;

	struct xp_query query = other ? *other : report->reading.query;

	query.notifier = xp_notices_notifier(&report->reading.notices);

	struct xp_search search = xp_search_for(&query.images, query.notifier);

	xp_search_enter(&search);

	const bool ok = xp_analyse_exits(&report->analysis, &query, options, error);

	xp_search_end(&search);
	if (!ok)
		return false;
	xp_make_notes(&report->notes, &report->reading.notices, options->report.notes);
	return true;
}

static struct exit_report *open_report(const struct xp_exits_options *options, const struct xp_query *other,
				       struct xp_error *error)
{
	struct exit_report *report = xp_alloc(sizeof(*report));

	if (report && !analyse(report, options, other, error)) {
		close_report(report);
		return NULL;
	}
	return report;
}

bool xp_write_exits_sized(const struct xp_exits_options *given, FILE *out, struct xp_error *error, size_t size,
			  size_t report_size)
{
	struct xp_exits_options options;

	if (!xp_take_exits_options(&options, given, size, report_size, error))
		return false;

	const enum xp_format format = options.report.format;
	const struct xp_layout layout = xp_layout_of(&options.report);

	if (!xp_check_grid_format(format, error))
		return false;

	struct exit_report *report = open_report(&options, NULL, error);

	if (!report)
		return xp_check_memory(false, error);
	if (format == XP_FORMAT_JSON)
		xp_json_write(xp_exits_json(&report->analysis, &report->notes), out);
	else if (format == XP_FORMAT_CSV)
		xp_exits_write_csv(&report->analysis, out);
	else
		xp_exits_write_tables(&report->analysis, &report->notes, &layout, out);
	xp_tell_report_notices(&options.report, &report->reading.notices, format != XP_FORMAT_CSV);
	close_report(report);
	return xp_check_memory(xp_finish_output(out, error), error);
}

json_object *xp_exits_for_report(struct xp_reading *reading)
{
	const struct xp_query *query = &reading->query;
	const struct xp_query plain = {.inputs = query->inputs, .domains = query->domains, .time = query->time};
	struct xp_error cause = {0};
	struct exit_report *report = open_report(&(struct xp_exits_options){0}, &plain, &cause);

	if (!report) {
		xp_note_trace_failure(reading, &cause);
		return NULL;
	}

	json_object *top = xp_exits_json(&report->analysis, &report->notes);

	close_report(report);
	return top;
}
