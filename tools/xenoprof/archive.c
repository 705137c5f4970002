// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof archive: a recording with its images, for reports on another machine. */
#include "reading.h"

#define DEFAULT_ARCHIVE "xenoprof-archive.tar"

static const struct poptOption options[] = {
	USUAL_INPUT_OPTION,
	CLI_TEXT("time", 0, &reading.settings.time, "only the recordings that have some of this time", "FROM,TO"),
	CLI_TEXT("output", 'o', &reading.output, "a new directory, or a tar file (" DEFAULT_ARCHIVE ")", "FILE"),
	NOTES_OPTION,
	SYMBOL_OPTIONS,
	CLI_END,
};

static int run_archive(const char *const *operands)
{
	const struct xp_report_options settings = reading_settings();
	const char *archive = reading.output ? reading.output : DEFAULT_ARCHIVE;
	struct xp_error error;

	(void)operands;
	cli_tidy_at_end();
	cli_check(xp_write_archive(&settings, archive, &error), &error);
	if (strcmp(archive, "-") != 0)
		cli_say("The archive is %s. Read it with: xenoprof report -i %s", archive, archive);
	return EXIT_SUCCESS;
}

const struct command archive_command = {
	.name = "archive",
	.syntax.usage = "[OPTION]...",
	.syntax.summary = "pack a recording with all that its reports need",
	.syntax.details = INPUT_DETAILS,
	.syntax.options = options,
	.syntax.examples = {{"Pack the last recording.", "xenoprof archive -o host.tar.gz"},
			    {"Read it on another machine.", "xenoprof report -i host.tar.gz"}},
	.run = run_archive,
};
