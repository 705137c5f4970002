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

	if (reading.inputs) {
		settings.input = reading.inputs[0];
		settings.more_inputs = reading.inputs + 1;
	}
	settings.format = cli_choice(reading.format, "format", formats, CLI_COUNT(formats));
	settings.max_rows = cli_number(reading.max_rows, "number of rows", 1, UINT_MAX);
	settings.listener = cli_listener;
	settings.progress = cli_progress;
	settings.colour = !reading.output && cli_wants_colour(stdout);
	return settings;
}
