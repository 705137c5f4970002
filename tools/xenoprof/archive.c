// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof archive: a recording with its images, for reports on another machine. */
#include "reading.h"

#define DEFAULT_ARCHIVE "xenoprof-archive.tar"

static const struct poptOption options[] = {
	INPUT_OPTION("a recording (" XP_DEFAULT_FILE "), or a session directory"),
	CLI_TEXT("output", 'o', &reading.output, "a new directory, or a tar file (" DEFAULT_ARCHIVE ")", "FILE"),
	SYMBOL_OPTIONS,
	CLI_END,
};

static int run_archive(const char *const *operands)
{
	const struct xp_report_options settings = reading_settings();
	const char *archive = reading.output ? reading.output : DEFAULT_ARCHIVE;
	struct xp_error error;

	(void)operands;
	cli_check(xp_write_archive(&settings, archive, &error), &error);
	cli_say("The archive is %s. Once it is a directory, read it with: xenoprof report -i DIRECTORY", archive);
	return EXIT_SUCCESS;
}

const struct command archive_command = {
	.name = "archive",
	.syntax.usage = "[OPTION]...",
	.syntax.summary = "pack a recording with all that its reports need",
	.syntax.options = options,
	.syntax.examples = {{"Pack the last recording.", "xenoprof archive -o host.tar.gz"},
			    {"Read it on another machine.",
			     "mkdir host && tar -xf host.tar.gz -C host && xenoprof report -i host"}},
	.run = run_archive,
};
