// SPDX-License-Identifier: GPL-2.0-or-later
/* A report: a profile that can be written in one format, or read row by row. */
#include "api/options.h"
#include "api/report.h"

static bool load_extras(struct xp_report *report, const struct xp_report_options *options, struct xp_error *error)
{
	const struct xp_report_format *format = report->format;
	const bool may_have_trace = !report->profile.is_legacy;

	if (format->times != XP_NO_TIMES && may_have_trace)
		xp_load_run_states(&report->reading);
	if (format->shows_exits && may_have_trace)
		report->view.exits = xp_exits_for_report(&report->reading);
	return !format->shows_code ||
	       xp_load_hot_code(&report->code, &report->reading, &report->profile, options, error);
}

void xp_report_set_view(struct xp_report *report, const struct xp_report_options *options)
{
	report->listener = options->listener;
	report->view = (struct xp_report_view){
		.profile = &report->profile,
		.notes = &report->notes,
		.filters = &report->filters,
		.timeline = &report->timeline,
		.slices = &report->slices,
		.code = &report->code,
		.graph = &report->graph,
		.min_share = options->min_share > 0 ? options->min_share : XP_DEFAULT_MIN_SHARE,
		.layout = xp_layout_of(options),
		.colour = options->colour,
	};
	report->format = xp_report_format(options->format);
	report->next_row = 0;
}

static bool load(struct xp_report *report, const struct xp_report_options *options, struct xp_error *error)
{
	const struct xp_loaded loaded = {
		.profile = &report->profile,
		.keys = &report->view.keys,
		.timeline = &report->timeline,
		.slices = &report->slices,
		.graph = &report->graph,
	};

	xp_report_set_view(report, options);

	/* In one search, so that a slow server is waited for only once. */
	struct xp_search search = xp_search_for(&options->images, xp_notices_notifier(&report->reading.notices));

	xp_search_enter(&search);

	const bool ok =
		xp_load_for_format(&report->reading, options, loaded, error) && load_extras(report, options, error);

	xp_search_end(&search);
	if (!ok)
		return false;
	xp_inputs_close(&report->reading.inputs);
	xp_keep_filter_texts(&report->filters, options);
	xp_slices_finish(&report->slices);
	xp_slices_finish(&report->code.slices);
	xp_timeline_finish(&report->timeline, &report->profile);
	if (report->format->check && !xp_out_of_memory())
		report->format->check(&report->view, &report->reading.query.notifier);
	xp_make_notes(&report->notes, &report->reading.notices, options->notes);
	/* Their text waits until the report is written. */
	xp_tell_report_notices(options, &report->reading.notices, true);
	return true;
}

struct xp_report *xp_report_open_sized(const struct xp_report_options *given, struct xp_error *error, size_t size)
{
	struct xp_report_options options;

	if (!xp_take_report_options(&options, given, size, error))
		return NULL;

	struct xp_report *report = xp_alloc(sizeof(*report));
	const bool ok = report && load(report, &options, error);

	if (!xp_check_memory(ok, error)) {
		xp_report_close(report);
		return NULL;
	}
	return report;
}

bool xp_report_write(struct xp_report *report, FILE *out, struct xp_error *error)
{
	report->format->write(&report->view, out);
	if (!report->format->shows_notes)
		xp_tell_notes(&report->notes, &report->listener);
	return xp_check_memory(xp_finish_output(out, error), error);
}

static const char *or_null(const char *name)
{
	return *name ? name : NULL;
}

const struct xp_row_info *xp_report_next_row(struct xp_report *report)
{
	const struct xp_profile *profile = &report->profile;

	if (report->next_row == profile->rows.count) {
		report->next_row = 0;
		return NULL;
	}

	const struct xp_row next = xp_row_at(&profile->rows, report->next_row++);
	const struct xp_row *row = &next;
	const uint32_t *of = row->key.of;

	report->row = (struct xp_row_info){
		.samples = row->samples,
		.percent = xp_row_percent(profile, row),
		.domain = of[XP_KEY_DOMAIN],
		.served = of[XP_KEY_SERVED],
		.late = row->late,
		.total = row->total,
		.is_inlined = of[XP_KEY_INLINED],
		.thread = or_null(xp_profile_string(profile, of[XP_KEY_THREAD_NAME])),
		.hypercall = or_null(xp_row_hypercall(profile, row)),
		.vcpu = of[XP_KEY_VCPU],
		.cpu = of[XP_KEY_CPU],
		.pid = of[XP_KEY_PID] == XP_NONE ? 0 : of[XP_KEY_PID],
		.tid = of[XP_KEY_TID] == XP_NONE ? 0 : of[XP_KEY_TID],
		.mode = (enum xp_mode)of[XP_KEY_MODE],
		.event = xp_row_event(profile, row)->event.name,
		.process = or_null(xp_profile_string(profile, of[XP_KEY_PROCESS])),
		.image = or_null(xp_profile_string(profile, of[XP_KEY_IMAGE])),
		.symbol = or_null(xp_profile_string(profile, of[XP_KEY_SYMBOL])),
		.line = or_null(xp_profile_string(profile, of[XP_KEY_LINE])),
	};
	if (report->view.keys.bits & XP_KEY_BIT(XP_KEY_DOMAIN))
		report->row.domain_name = or_null(xp_profile_domain_name(profile, of[XP_KEY_DOMAIN]));
	if (report->view.keys.bits & XP_KEY_BIT(XP_KEY_SERVED))
		report->row.served_name = or_null(xp_profile_domain_name(profile, of[XP_KEY_SERVED]));
	report->row.address = xp_row_address(profile, row);
	return &report->row;
}

struct xp_totals xp_report_totals(const struct xp_report *report)
{
	const struct xp_counts *total = &report->profile.total;

	return (struct xp_totals){
		.taken = total->taken,
		.stored = total->stored,
		.lost = total->lost,
		.missed = total->missed,
	};
}

void xp_report_free(struct xp_report *report)
{
	xp_profile_free(&report->profile);
	xp_call_graph_free(&report->graph);
	xp_timeline_free(&report->timeline);
	xp_slices_free(&report->slices);
	xp_hot_code_free(&report->code);
	xp_filter_texts_free(&report->filters);
	xp_reading_close(&report->reading);
	xp_notes_free(&report->notes);
	json_object_put(report->view.exits);
}

void xp_report_close(struct xp_report *report)
{
	if (report)
		xp_report_free(report);
	free(report);
}
