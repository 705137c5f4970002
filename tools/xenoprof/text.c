// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof script and xenoprof import: samples as text. */
#include <errno.h>

#include "commands.h"

static const char *input, *output;

int script_command(int argc, const char **argv)
{
	static const struct poptOption options[] = {
		CLI_TEXT("input", 'i', &input, "a recording (" DEFAULT_FILE "), or a session directory", "FILE"),
		CLI_END,
	};
	struct xp_error error;

	cli_parse(&(struct cli_syntax){.options = options,
				       .usage = "[OPTION]...",
				       .examples = "  xenoprof script | grep ' kernel '\n"},
		  argc, argv);
	cli_check(xp_write_script(input ? input : DEFAULT_FILE, stdout, &cli_listener, &error), &error);
	return cli_close_output(stdout);
}

int import_command(int argc, const char **argv)
{
	static const struct poptOption options[] = {
		CLI_TEXT("output", 'o', &output, "the recording (" DEFAULT_FILE "); an earlier one becomes FILE.old",
			 "FILE"),
		CLI_END,
	};
	const char *path =
		*cli_parse(&(struct cli_syntax){.options = options,
						.usage = "TEXT [OPTION]...",
						.examples = "  xenoprof import samples.txt -o samples.data\n",
						.most_words = 1},
			   argc, argv);
	struct xp_error error;

	if (!path)
		cli_die("name the text to import, or - for standard input");

	FILE *text = strcmp(path, "-") != 0 ? fopen(path, "re") : stdin;

	if (!text)
		cli_die("cannot read %s: %s", path, strerror(errno));
	cli_check(
		xp_import_script(text, text == stdin ? "standard input" : path, output ? output : DEFAULT_FILE, &error),
		&error);
	fclose(text);
	return 0;
}
