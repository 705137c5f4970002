// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands that read a recording share. */
#include "reading.h"

struct reading_arguments reading;

struct xp_report_options reading_settings(void)
{
	static const char *const formats[] = {
		[XP_FORMAT_TABLE] = "table", [XP_FORMAT_JSON] = "json", [XP_FORMAT_FOLDED] = "folded",
		[XP_FORMAT_CSV] = "csv",     [XP_FORMAT_HTML] = "html", [XP_FORMAT_PPROF] = "pprof",
		[XP_FORMAT_TRACE] = "trace",
	};
	struct xp_report_options settings = reading.settings;

	if (!settings.input)
		settings.input = XP_DEFAULT_FILE;
	settings.format = cli_choice(reading.format, "format", formats, CLI_COUNT(formats));
	settings.max_rows = cli_number(reading.max_rows, "number of rows", 1, UINT_MAX);
	settings.listener = cli_listener;
	settings.progress = cli_progress;
	settings.colour = !reading.output && cli_wants_colour(stdout);
	return settings;
}

void staged_output_open(struct staged_output *staged)
{
	staged->stream = open_memstream(&staged->text, &staged->size);
	if (!staged->stream)
		cli_die("out of memory");
}

int staged_output_finish(struct staged_output *staged, bool ok, const struct xp_error *error)
{
	const bool had_error = ferror(staged->stream);
	const bool is_whole = !fclose(staged->stream) && !had_error && staged->text;

	if (!ok || !is_whole) {
		free(staged->text);
		cli_check(ok, error);
		cli_die("out of memory");
	}

	FILE *out = cli_open_output(reading.output);

	fwrite(staged->text, 1, staged->size, out);
	free(staged->text);
	return cli_close_output(out);
}
