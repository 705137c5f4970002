// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof diff: what changed between two recordings. */
#include "reading.h"

static const struct poptOption options[] = {
	PROFILE_BY_OPTION, DOMAIN_OPTION, TIME_OPTION, FILTER_OPTIONS, OUTPUT_OPTIONS("table|json|csv|html"),
	SYMBOL_OPTIONS,	   CLI_END,
};

static int run_diff(const char *const *operands)
{
	struct xp_error error;

	if (!operands[0] || !operands[1])
		cli_die("name two recordings: xenoprof diff BEFORE AFTER");

	struct xp_report_options settings = reading_settings();

	settings.input = operands[0];

	FILE *out = cli_open_output(reading.output);

	cli_check(xp_write_diff(&settings, operands[1], out, &error), &error);
	return cli_close_output(out);
}

const struct command diff_command = {
	.name = "diff",
	.syntax.usage = "BEFORE AFTER [OPTION]...",
	.syntax.summary = "show what grew and shrank between two recordings",
	.syntax.details = "Each is a recording, the name of a series, a session directory or an archive.",
	.syntax.options = options,
	.syntax.examples = {{"Compare the last recording with the one before it.",
			     "xenoprof diff xenoprof.data.old xenoprof.data --top 20"},
			    {"Make a page with a flame graph of what changed.",
			     "xenoprof diff before.data after.data --format html -o diff.html"}},
	.syntax.max_operands = 2,
	.run = run_diff,
};
