// SPDX-License-Identifier: GPL-2.0-or-later
/* What the commands that read a recording share. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "reading.h"

#define MAX_CPU_HZ 1e12

/* Of a terminal that does not know its size, as a serial console does not. */
enum { USUAL_LINES = 24, USUAL_COLUMNS = 80 };

struct reading_arguments reading;

/* On a terminal, a table is made to fit its width; and without --top, its height. */
static void set_rows(struct xp_report_options *settings)
{
	const bool is_on_stdout = !reading.output || !strcmp(reading.output, "-");
	struct winsize size;

	if (reading.max_rows && strcmp(reading.max_rows, "all") != 0)
		settings->max_rows = cli_number(reading.max_rows, "number of rows", 1, UINT_MAX);
	if (!is_on_stdout || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size))
		return;
	if (!reading.max_rows)
		settings->screen_lines = size.ws_row ? size.ws_row : USUAL_LINES;
	settings->screen_columns = size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

struct xp_report_options reading_settings(void)
{
	static const char *const formats[] = {
		[XP_FORMAT_TABLE] = "table", [XP_FORMAT_JSON] = "json",	      [XP_FORMAT_FOLDED] = "folded",
		[XP_FORMAT_CSV] = "csv",     [XP_FORMAT_HTML] = "html",	      [XP_FORMAT_PPROF] = "pprof",
		[XP_FORMAT_TRACE] = "trace", [XP_FORMAT_FIREFOX] = "firefox",
	};
	static const char *const notes[] = {[XP_NOTES_ALL] = "all", [XP_NOTES_FEW] = "few", [XP_NOTES_NONE] = "none"};
	struct xp_report_options settings = reading.settings;

	if (reading.inputs) {
		settings.input = reading.inputs[0];
		settings.more_inputs = reading.inputs + 1;
	}
	settings.format = cli_choice(reading.format, "format", formats, CLI_COUNT(formats));
	settings.notes = cli_choice(reading.notes ? reading.notes : "few", "choice of notes", notes, CLI_COUNT(notes));
	set_rows(&settings);
	settings.listener = cli_listener;
	settings.progress = cli_progress;
	settings.colour = !reading.output && cli_wants_colour(stdout);
	return settings;
}

/* A number, which M or G may follow, and then Hz. */
uint64_t reading_cpu_hz(void)
{
	const char *text = reading.cpu_hz;
	char *unit;

	if (!text)
		return 0;

	double hz = strtod(text, &unit);

	if (*unit == 'G') {
		hz *= 1e9;
		unit++;
	} else if (*unit == 'M') {
		hz *= 1e6;
		unit++;
	}

	const bool is_in_range = hz >= 1 && hz < MAX_CPU_HZ; /* false for NaN */

	if (!is_in_range || (*unit && strcmp(unit, "Hz") != 0))
		cli_die("'%s' cannot be the clock rate; give cycles a second, such as 2400000000 or 2.4G", text);
	return (uint64_t)(hz + 0.5);
}
