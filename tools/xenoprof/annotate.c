// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof annotate: where the time went within one function. */
#include "reading.h"

static const struct poptOption options[] = {
	USUAL_INPUT_OPTION,
	DOMAIN_OPTION,
	TIME_OPTION,
	TASK_OPTIONS,
	MODE_OPTION,
	SOURCE_DIR_OPTION,
	FORMAT_OPTION("table|json|csv"),
	TOP_OPTION("show only the hottest instructions (a screenful, on a terminal)"),
	NOTES_OPTION,
	OUTPUT_OPTION,
	SYMBOL_OPTIONS,
	CLI_END,
};

static int run_annotate(const char *const *operands)
{
	const struct xp_report_options settings = reading_settings();
	struct xp_error error;

	if (!operands[0])
		cli_die("name a function, as 'xenoprof report' shows it: xenoprof annotate SYMBOL");

	FILE *out = cli_open_output(reading.output);

	cli_check(xp_write_annotation(&settings, operands[0], out, &error), &error);
	return cli_close_output(out);
}

const struct command annotate_command = {
	.name = "annotate",
	.syntax.usage = "SYMBOL [OPTION]...",
	.syntax.summary = "show a function's instructions and lines, with their shares",
	.syntax.details = INPUT_DETAILS,
	.syntax.options = options,
	.syntax.examples = {{"Show one of Xen's functions among its source.",
			     "xenoprof annotate _get_page_type --xen xen-syms --source-dir ~/xen"},
			    {"Show the five hottest instructions of a function in a guest.",
			     "xenoprof annotate copy_page_range --domain web --top 5"}},
	.syntax.max_operands = 1,
	.run = run_annotate,
};
