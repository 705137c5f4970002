// SPDX-License-Identifier: GPL-2.0-or-later
/* A diff of two inputs. */
#include "api/options.h"
#include "api/report.h"
#include "output/diff.h"
#include "output/notices.h"

/* All that one diff holds. */
struct comparison {
	struct xp_profile profiles[XP_NR_SIDES];
	struct xp_notices notices;
	struct xp_strings notes;
	struct xp_diff diff;
};

static bool load_side(struct comparison *comparison, struct xp_report_options options, enum xp_side side,
		      const char *input, struct xp_error *error)
{
	struct xp_key_list keys = {0};
	struct xp_reading reading = {0};

	options.input = input;
	if (side == XP_AFTER)
		options.more_inputs = NULL;

	const bool ok = xp_load_for_format(&reading, &options, &comparison->profiles[side], &keys, NULL, error);

	for (uint32_t i = 0; i < xp_notices_count(&reading.notices); i++)
		xp_notices_add(&comparison->notices, xp_notices_get(&reading.notices, i));
	xp_reading_close(&reading);
	if (!ok)
		return false;
	comparison->diff.provenance[side] = &comparison->profiles[side].provenance;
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

static bool compare(struct comparison *comparison, const struct xp_report_options *options, const char *later,
		    struct xp_error *error)
{
	const struct xp_notifier notifier = xp_notices_notifier(&comparison->notices);
	const struct xp_profile *profiles = comparison->profiles;

	if (!xp_check_grid_format(options->format, error))
		return false;
	if (!load_sides(comparison, options, later, error))
		return false;
	if (!xp_diff_profiles(&comparison->diff, &profiles[XP_BEFORE], &profiles[XP_AFTER], &notifier))
		return xp_no_memory(error);
	xp_word_notices(&comparison->notices, &comparison->notes);
	return true;
}

static bool write_diff(const struct comparison *comparison, const struct xp_report_options *options, FILE *out,
		       struct xp_error *error)
{
	if (options->format == XP_FORMAT_JSON)
		xp_diff_write_json(&comparison->diff, &comparison->notes, out);
	else if (options->format == XP_FORMAT_CSV)
		xp_diff_write_csv(&comparison->diff, out);
	else
		xp_diff_write_table(&comparison->diff, &comparison->notes, options->max_rows, out);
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
	xp_profile_free(&comparison.profiles[XP_BEFORE]);
	xp_profile_free(&comparison.profiles[XP_AFTER]);
	xp_notices_free(&comparison.notices);
	xp_strings_free(&comparison.notes);
	return xp_check_memory(ok, error);
}
