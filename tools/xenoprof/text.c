// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof script and xenoprof import: samples as text. */
#include <errno.h>

#include "reading.h"

static const char *recording = XP_DEFAULT_FILE;
static int names;

static struct poptOption naming_options[] = {
	DOMAIN_OPTION,
	FILTER_OPTIONS,
	SYMBOL_OPTIONS,
	CLI_END,
};

static const struct poptOption script_options[] = {
	USUAL_INPUT_OPTION,
	CLI_FLAG("names", 0, &names, "with processes and functions, in the layout of perf script"),
	TIME_OPTION,
	NOTES_OPTION,
	CLI_GROUP("With --names", naming_options),
	CLI_END,
};

static bool has_filters(const struct xp_report_options *settings)
{
	return settings->domains || settings->symbols || settings->processes || settings->pids || settings->modes;
}

static int run_script(const char *const *operands)
{
	const struct xp_report_options settings = reading_settings();
	FILE *out = cli_open_output(NULL);
	struct xp_error error;

	(void)operands;
	if (!names && has_filters(&settings))
		cli_die("--domain, --symbol, --process, --pid and --mode need --names");
	if (names)
		cli_check(xp_write_named_samples(&settings, out, &error), &error);
	else
		cli_check(xp_write_samples(&settings, out, &error), &error);
	return cli_close_output(out);
}

const struct command script_command = {
	.name = "script",
	.syntax.usage = "[OPTION]...",
	.syntax.summary = "print a recording's samples as text",
	.syntax.details = INPUT_DETAILS,
	.syntax.options = script_options,
	.syntax.examples = {{"Print the samples that were taken in a kernel.", "xenoprof script | grep ' kernel '"},
			    {"Write a file that the Firefox Profiler and stackcollapse-perf read.",
			     "xenoprof script --names >samples.txt"}},
	.run = run_script,
};

static const struct poptOption import_options[] = {
	RECORDING_OPTION(&recording),
	CLI_END,
};

static int run_import(const char *const *operands)
{
	const char *name = operands[0];
	FILE *text = stdin;
	struct xp_error error;

	if (!name)
		cli_die("name the text to import, or - for standard input");
	if (!strcmp(name, "-"))
		name = "standard input";
	else
		text = fopen(name, "re");
	if (!text)
		cli_die("cannot read %s: %s", name, strerror(errno));
	cli_tidy_at_end();
	cli_check(xp_import_script(text, name, recording, &error), &error);
	fclose(text);
	return EXIT_SUCCESS;
}

const struct command import_command = {
	.name = "import",
	.syntax.usage = "TEXT [OPTION]...",
	.syntax.summary = "make a recording from text",
	.syntax.details = "TEXT is a file like the output of 'xenoprof script', or - for standard input.",
	.syntax.options = import_options,
	.syntax.examples = {{"Turn a file of samples into a recording.",
			     "xenoprof import samples.txt -o samples.data"}},
	.syntax.max_operands = 1,
	.run = run_import,
};
