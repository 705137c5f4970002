// SPDX-License-Identifier: GPL-2.0-or-later
/* A diff of two inputs. */
#include "api/options.h"
#include "api/report.h"
#include "output/diff.h"

/* All that one diff holds. */
struct comparison {
	struct xp_profile profiles[XP_NR_SIDES];
	struct xp_notices of_side[XP_NR_SIDES];
	struct xp_notices notices; /* those, each with its input; and the diff's own */
	struct xp_note_list notes;
	struct xp_filter_texts filters;
	struct xp_diff diff;
};

static bool load_side(struct comparison *comparison, struct xp_report_options options, enum xp_side side,
		      const char *input, struct xp_error *error)
{
	struct xp_key_list keys = {0};
	struct xp_reading reading = {0};
	const struct xp_loaded loaded = {.profile = &comparison->profiles[side], .keys = &keys};

	options.input = input;
	if (side == XP_AFTER)
		options.more_inputs = NULL;

	const bool ok = xp_load_for_format(&reading, &options, loaded, error);

	comparison->of_side[side] = reading.notices;
	reading.notices = (struct xp_notices){0};
	xp_reading_close(&reading);
	if (!ok)
		return false;
	comparison->diff.profiles[side] = &comparison->profiles[side];
	comparison->diff.names[side] = input;
	/* A side with several events has one more key. */
	if (keys.count > comparison->diff.keys.count)
		comparison->diff.keys = keys;
	return true;
}

/* In one search, so that a slow server is waited for only once. */
static bool load_sides(struct comparison *comparison, const struct xp_report_options *options, const char *later,
		       struct xp_error *error)
{
	struct xp_search search = xp_search_for(&options->images, xp_notices_notifier(&comparison->notices));

	xp_search_enter(&search);

	bool ok = load_side(comparison, *options, XP_BEFORE, options->input, error);

	if (ok)
		ok = load_side(comparison, *options, XP_AFTER, later, error);
	xp_search_end(&search);
	return ok;
}

/* A notice that both sides have is told once, with both names. */
static void add_notices_of_sides(struct comparison *comparison)
{
	const char *const *names = comparison->diff.names;
	const bool is_one_input = !strcmp(names[XP_BEFORE], names[XP_AFTER]);
	char *both = is_one_input ? xp_strdup(names[XP_BEFORE])
				  : xp_asprintf("%s and %s", names[XP_BEFORE], names[XP_AFTER]);

	for (enum xp_side side = XP_BEFORE; side < XP_NR_SIDES; side++) {
		const struct xp_notices *other = &comparison->of_side[side == XP_BEFORE ? XP_AFTER : XP_BEFORE];

		for (uint32_t i = 0; i < xp_notices_count(&comparison->of_side[side]); i++) {
			struct xp_raw_notice notice = xp_notices_get(&comparison->of_side[side], i);

			notice.input = xp_notices_have(other, notice) ? both : names[side];
			xp_notices_add(&comparison->notices, notice);
		}
	}
	free(both);
}

static bool compare(struct comparison *comparison, const struct xp_report_options *options, const char *later,
		    struct xp_error *error)
{
	const struct xp_notifier notifier = xp_notices_notifier(&comparison->notices);

	if (options->format != XP_FORMAT_HTML && !xp_check_grid_format(options->format, NULL))
		return xp_fail(error, XP_ERROR_INVALID,
			       "that format is only for reports; choose table, json, csv or html");
	if (!load_sides(comparison, options, later, error))
		return false;
	if (!xp_diff_profiles(&comparison->diff, &notifier))
		return xp_no_memory(error);
	add_notices_of_sides(comparison);
	xp_keep_filter_texts(&comparison->filters, options);
	xp_make_notes(&comparison->notes, &comparison->notices, options->notes);
	return true;
}

static bool write_diff(const struct comparison *comparison, const struct xp_report_options *options, FILE *out,
		       struct xp_error *error)
{
	const struct xp_layout layout = xp_layout_of(options);

	if (options->format == XP_FORMAT_JSON)
		xp_diff_write_json(&comparison->diff, &comparison->notes, out);
	else if (options->format == XP_FORMAT_CSV)
		xp_diff_write_csv(&comparison->diff, out);
	else if (options->format == XP_FORMAT_HTML)
		xp_diff_write_html(&comparison->diff, &comparison->filters, &comparison->notes, out);
	else
		xp_diff_write_table(&comparison->diff, &comparison->notes, &layout, out);
	xp_tell_report_notices(options, &comparison->notices, options->format != XP_FORMAT_CSV);
	return xp_finish_output(out, error);
}

bool xp_write_diff_sized(const struct xp_report_options *given, const char *later, FILE *out, struct xp_error *error,
			 size_t size)
{
	struct xp_report_options options;
	struct comparison comparison = {0};

	if (!xp_take_report_options(&options, given, size, error))
		return false;

	bool ok = compare(&comparison, &options, later ? later : XP_DEFAULT_FILE, error);

	if (ok)
		ok = write_diff(&comparison, &options, out, error);
	xp_diff_free(&comparison.diff);
	for (enum xp_side side = XP_BEFORE; side < XP_NR_SIDES; side++) {
		xp_profile_free(&comparison.profiles[side]);
		xp_notices_free(&comparison.of_side[side]);
	}
	xp_notices_free(&comparison.notices);
	xp_notes_free(&comparison.notes);
	xp_filter_texts_free(&comparison.filters);
	return xp_check_memory(ok, error);
}
