// SPDX-License-Identifier: GPL-2.0-or-later
/* What some formats show beside the profile, each of which takes another pass over the inputs. */
#include "analysis/waits/analysis.h"
#include "api/report.h"
#include "oprofile/input.h"

/* The other notices of such a pass are those of the report again, or are about what it does not show. */
static void pass_on(void *notices, const struct xp_raw_notice *notice)
{
	switch (notice->kind) {
	case XP_NOTICE_TRACE_GAPS:
	case XP_NOTICE_TRACE_CORRUPT:
	case XP_NOTICE_CLOCK_ASSUMED:
	case XP_NOTICE_CODE_UNVERIFIED:
	case XP_NOTICE_CODE_DIFFERS:
		xp_notices_add(notices, *notice);
		break;
	default:
		break;
	}
}

void xp_note_trace_failure(struct xp_reading *reading, const struct xp_error *cause)
{
	if (xp_error_code(cause) != XP_ERROR_NOT_FOUND)
		xp_notices_add(&reading->notices, XP_NOTICE(TRACE_UNREAD, .found = cause->message));
}

void xp_load_run_states(struct xp_reading *reading)
{
	const struct xp_query query = {
		.inputs = &reading->inputs,
		.domains = reading->query.domains,
		.time = reading->query.time,
		.notifier = {.take = pass_on, .context = &reading->notices},
		.hooks = reading->query.hooks,
	};
	struct xp_wait_analysis analysis = {0};
	struct xp_error cause;

	if (!xp_analyse_waits(&analysis, &query, 0, &cause))
		xp_note_trace_failure(reading, &cause);
	xp_wait_analysis_free(&analysis);
}

bool xp_load_hot_code(struct xp_hot_code *code, struct xp_reading *reading, const struct xp_profile *profile,
		      const struct xp_report_options *options, struct xp_error *error)
{
	struct xp_query query = reading->query;

	query.notifier = (struct xp_notifier){.take = pass_on, .context = &reading->notices};
	if (!xp_filter_parse(&code->filter, options, error))
		return false;
	if (!xp_sources_open(&code->annotation.sources, options->images.symfs, options->source_dirs, error))
		return false;
	if (!xp_hot_code_prepare(code, profile, &query))
		return true;
	return xp_load_input(&code->profile, &code->query, &(struct xp_legacy_options){0}, error);
}
