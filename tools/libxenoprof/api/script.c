// SPDX-License-Identifier: GPL-2.0-or-later
/* The public functions that turn a recording's samples into text, and back. */
#include "api/options.h"
#include "api/report.h"
#include "oprofile/input.h"
#include "output/named_script.h"
#include "output/script.h"
#include "recording/script.h"

static const char *file_or_default(const char *path)
{
	return path ? path : XP_DEFAULT_FILE;
}

bool xp_is_recording(const char *path)
{
	return xp_file_is_recording(file_or_default(path));
}

bool xp_write_samples_sized(const struct xp_report_options *given, FILE *out, struct xp_error *error, size_t size)
{
	struct xp_report_options options;
	struct xp_reading reading = {0};

	if (!xp_take_report_options(&options, given, size, error))
		return false;

	bool ok = xp_reading_open(&reading, &options, error);

	reading.query.names_nothing = true;
	if (ok)
		ok = xp_script_print(&reading.query, out, error);
	xp_tell_report_notices(&options, &reading.notices, false);
	xp_reading_close(&reading);
	return xp_check_memory(ok, error);
}

static bool write_named_samples(struct xp_reading *reading, FILE *out, struct xp_error *error)
{
	struct xp_timeline timeline = {0};
	struct xp_profile profile = {0};

	xp_named_script_prepare(&reading->query, &timeline);

	bool ok = xp_load_input(&profile, &reading->query, &(struct xp_legacy_options){0}, error);

	if (ok && profile.is_legacy)
		ok = xp_fail(error, XP_ERROR_UNSUPPORTED,
			     "OProfile's sample files have counts, and no single samples; use xenoprof report");
	if (ok && !xp_out_of_memory())
		xp_named_script_write(&profile, &timeline, out);
	if (ok && profile.events.count > 1)
		xp_notices_add(&reading->notices,
			       XP_NOTICE(EVENTS_OMITTED, .subject = profile.events.items[0].event.name));
	xp_profile_free(&profile);
	xp_timeline_free(&timeline);
	return ok && xp_finish_output(out, error);
}

bool xp_write_named_samples_sized(const struct xp_report_options *given, FILE *out, struct xp_error *error, size_t size)
{
	struct xp_report_options options;
	struct xp_reading reading = {0};

	if (!xp_take_report_options(&options, given, size, error))
		return false;

	const bool ok = xp_reading_open(&reading, &options, error) && write_named_samples(&reading, out, error);

	if (ok)
		xp_tell_report_notices(&options, &reading.notices, false);
	xp_reading_close(&reading);
	return xp_check_memory(ok, error);
}

bool xp_write_script(const char *input, FILE *out, const struct xp_listener *listener, struct xp_error *error)
{
	struct xp_report_options options = {.input = input};

	if (listener)
		options.listener = *listener;
	return xp_write_samples(&options, out, error);
}

bool xp_import_script(FILE *text, const char *name, const char *output, struct xp_error *error)
{
	const bool ok = xp_script_import(text, name ? name : "the text", file_or_default(output), error);

	return xp_check_memory(ok, error);
}
