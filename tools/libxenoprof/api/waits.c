// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports of waits. */
#include "output/waits.h"
#include "api/options.h"
#include "api/report.h"

static bool write_waits(const struct xp_wait_analysis *analysis, const struct xp_notices *notices,
			const struct xp_report_options *options, FILE *out, struct xp_error *error)
{
	const struct xp_layout layout = xp_layout_of(options);
	struct xp_note_list notes = {0};

	if (xp_out_of_memory())
		return false;
	xp_make_notes(&notes, notices, options->notes);
	if (options->format == XP_FORMAT_JSON)
		xp_waits_write_json(analysis, &notes, out);
	else if (options->format == XP_FORMAT_CSV)
		xp_waits_write_csv(analysis, out);
	else
		xp_waits_write_tables(analysis, &notes, &layout, out);
	xp_notes_free(&notes);
	xp_tell_report_notices(options, notices, options->format != XP_FORMAT_CSV);
	return xp_finish_output(out, error);
}

bool xp_write_waits_sized(const struct xp_waits_options *given, FILE *out, struct xp_error *error, size_t size,
			  size_t report_size)
{
	struct xp_wait_analysis analysis = {0};
	struct xp_reading reading = {0};
	struct xp_waits_options options;

	if (!xp_take_waits_options(&options, given, size, report_size, error))
		return false;
	if (!xp_check_grid_format(options.report.format, error))
		return false;

	bool ok = xp_reading_open(&reading, &options.report, error);

	if (ok)
		ok = xp_analyse_waits(&analysis, &reading.query, options.cpu_hz, error);
	if (ok)
		ok = write_waits(&analysis, &reading.notices, &options.report, out, error);
	xp_wait_analysis_free(&analysis);
	xp_reading_close(&reading);
	return xp_check_memory(ok, error);
}
