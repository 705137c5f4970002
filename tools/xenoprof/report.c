// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof report: where the time went. */
#include <float.h>
#include <unistd.h>

#include "reading.h"

static const char *min_share;
static int children;

static const struct poptOption options[] = {
	USUAL_INPUT_OPTION,
	PROFILE_BY_OPTION,
	CLI_FLAG("children", 0, &children, "show each function's total, with all that it calls"),
	CLI_TEXT("callers", 0, &reading.settings.callers, "show the functions that call this one", "SYMBOL"),
	CLI_TEXT("callees", 0, &reading.settings.callees, "show the functions that this one calls", "SYMBOL"),
	CLI_TEXT("min-share", 0, &min_share, "leave smaller branches out of the tree of those (2)", "PERCENT"),
	DOMAIN_OPTION,
	TIME_OPTION,
	FILTER_OPTIONS,
	OUTPUT_OPTIONS("table|json|csv|folded|html|pprof|trace|firefox"),
	SYMBOL_OPTIONS,
	SOURCE_DIR_OPTION,
	CLI_END,
};

static int run_report(const char *const *operands)
{
	struct xp_report_options settings = reading_settings();
	struct xp_error error;

	(void)operands;
	settings.children = children != 0;
	/* To the library, 0 is the default. */
	if (min_share)
		settings.min_share = MAX(cli_percent(min_share, "least share"), DBL_MIN);
	if (settings.format == XP_FORMAT_PPROF && !reading.output && isatty(STDOUT_FILENO))
		cli_die("pprof's format is binary; name a file for it with -o");

	FILE *out = cli_open_output(reading.output);
	struct xp_report *report = xp_report_open(&settings, &error);

	cli_check(report != NULL, &error);
	cli_status(NULL);

	const bool ok = xp_report_write(report, out, &error);

	xp_report_close(report);
	cli_check(ok, &error);
	return cli_close_output(out);
}

const struct command report_command = {
	.name = "report",
	.syntax.usage = "[OPTION]...",
	.syntax.summary = "show where the time went",
	.syntax.details = INPUT_DETAILS,
	.syntax.options = options,
	.syntax.examples = {{"Show the 20 busiest functions.", "xenoprof report --top 20"},
			    {"Look into one guest, process by process.",
			     "xenoprof report --domain web --by process,symbol"},
			    {"See who calls a function.", "xenoprof report --callers _get_page_type"},
			    {"See which hypercalls Xen's time is under.", "xenoprof report --by hypercall --mode xen"},
			    {"See what happened in three minutes of a series.",
			     "xenoprof report -i /var/tmp/host --time 10:02,10:05"},
			    {"Make a page with a timeline and a flame graph.",
			     "xenoprof report --format html -o report.html"}},
	.run = run_report,
};
