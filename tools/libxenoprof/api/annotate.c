// SPDX-License-Identifier: GPL-2.0-or-later
/* The annotation of one function. */
#include "analysis/similar_names.h"
#include "api/options.h"
#include "api/report.h"
#include "oprofile/input.h"
#include "output/annotation.h"
#include "output/code_notices.h"

/* All that one annotation holds. */
struct annotating {
	struct xp_reading reading;
	struct xp_profile profile;
	struct xp_annotation annotation;
	struct xp_annotation_counts counts;
	struct xp_note_list notes;
};

static bool load(struct annotating *work, const struct xp_report_options *options, const char *symbol,
		 struct xp_error *error)
{
	if (!symbol || !*symbol)
		return xp_fail(error, XP_ERROR_INVALID, "name the function to annotate");
	if (!xp_check_grid_format(options->format, error))
		return false;
	if (!xp_reading_open(&work->reading, options, error))
		return false;
	if (!xp_sources_open(&work->annotation.sources, options->images.symfs, options->source_dirs, error))
		return false;
	xp_name_filter_add_function(&work->annotation.wanted, symbol);
	xp_annotation_attach(&work->annotation, &work->profile, &work->reading.query);
	if (!xp_load_input(&work->profile, &work->reading.query, &(struct xp_legacy_options){0}, error))
		return false;
	return xp_count_annotation(&work->counts, &work->annotation, 0) || xp_no_memory(error);
}

static bool fail_unsampled(const struct xp_profile *profile, const char *symbol, struct xp_error *error)
{
	struct xp_similar_names similar = {.wanted = symbol, .strings = &profile->strings};

	xp_each_row (row, &profile->rows)
		xp_similar_names_offer(&similar, row->key.of[XP_KEY_SYMBOL]);
	return xp_fail_no_function(&similar, "has samples of its own; one that is inlined is a part of its caller",
				   error);
}

static bool fail_without_code(const struct annotating *work, struct xp_error *error)
{
	const struct xp_annotation *annotation = &work->annotation;
	const struct xp_raw_notice notice =
		xp_missing_code_notice(annotation, &annotation->listings.items[work->counts.order.items[0]]);
	struct xp_buffer text = {0};

	if (annotation->has_failed)
		return xp_fail(error, xp_error_code(&annotation->failure), "%s", annotation->failure.message);
	xp_put_about_code(&text, &notice);
	xp_set_error(error, XP_ERROR_NOT_FOUND, "%s Without it: xenoprof report --by address,line --symbol NAME",
		     xp_buffer_text(&text));
	xp_buffer_free(&text);
	return false;
}

/* There must be something to show. What is missing beside that gets a notice. */
static bool check(struct annotating *work, const char *symbol, struct xp_error *error)
{
	const struct xp_notifier *notifier = &work->reading.query.notifier;
	const struct xp_annotation *annotation = &work->annotation;
	bool has_code = false;

	if (!work->counts.order.count)
		return fail_unsampled(&work->profile, symbol, error);
	xp_each (number, &work->counts.order) {
		const struct xp_listing *listing = &annotation->listings.items[*number];

		if (listing->has_code)
			has_code = true;
		else
			xp_notify(notifier, xp_missing_code_notice(annotation, listing));
		xp_check_sources(annotation, &work->counts, listing, notifier);
	}
	if (!has_code)
		return fail_without_code(work, error);
	if (work->counts.order.count > 1)
		xp_notify(notifier, XP_NOTICE(FUNCTIONS_ALIKE, .count = work->counts.order.count));
	if (work->profile.events.count > 1)
		xp_notify(notifier, XP_NOTICE(EVENTS_OMITTED, .subject = work->profile.events.items[0].event.name));
	return true;
}

/* The names of all the other functions were needed only to find this one, so what they lack is of no interest. */
static void drop_notices_of_others(struct xp_notices *notices)
{
	struct xp_notices kept = {0};

	for (uint32_t i = 0; i < xp_notices_count(notices); i++) {
		const struct xp_raw_notice notice = xp_notices_get(notices, i);

		if (xp_is_about_annotation(notice.kind))
			xp_notices_add(&kept, notice);
	}
	xp_notices_free(notices);
	*notices = kept;
}

static bool write_annotation(struct annotating *work, const struct xp_report_options *options, FILE *out,
			     struct xp_error *error)
{
	const struct xp_annotation_view view = {
		.annotation = &work->annotation,
		.counts = &work->counts,
		.notes = &work->notes,
		.layout = xp_layout_of(options),
		.colour = options->colour,
	};

	drop_notices_of_others(&work->reading.notices);
	xp_make_notes(&work->notes, &work->reading.notices, options->notes);
	if (xp_out_of_memory())
		return xp_no_memory(error);
	if (options->format == XP_FORMAT_JSON)
		xp_annotation_write_json(&view, out);
	else if (options->format == XP_FORMAT_CSV)
		xp_annotation_write_csv(&view, out);
	else
		xp_annotation_write_table(&view, out);
	xp_tell_report_notices(options, &work->reading.notices, options->format != XP_FORMAT_CSV);
	return xp_finish_output(out, error);
}

bool xp_write_annotation_sized(const struct xp_report_options *given, const char *symbol, FILE *out,
			       struct xp_error *error, size_t size)
{
	struct xp_report_options options;
	struct annotating work = {0};

	if (!xp_take_report_options(&options, given, size, error))
		return false;

	bool ok = load(&work, &options, symbol, error);

	if (ok)
		ok = check(&work, symbol, error);
	if (ok)
		ok = write_annotation(&work, &options, out, error);
	xp_notes_free(&work.notes);
	xp_annotation_counts_free(&work.counts);
	xp_annotation_free(&work.annotation);
	xp_profile_free(&work.profile);
	xp_reading_close(&work.reading);
	return xp_check_memory(ok, error);
}
