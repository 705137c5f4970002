// SPDX-License-Identifier: GPL-2.0-or-later
/* oparchive: a profile with its binaries, for opreport on another machine. */
#include "cli.h"

static struct xp_opreport_options settings;
static const char *directory, *verbose;
static int exclude_dependent;

static const struct poptOption options[] = {
	CLI_TEXT("output-directory", 'o', &directory, "a new or empty directory, or a tar file", "DIR"),
	CLI_TEXT("image-path", 'p', &settings.image_paths, "where to look for missing binaries and modules", "LIST"),
	CLI_TEXT("root", 'R', &settings.root, "open no binary outside this directory", "DIR"),
	CLI_TEXT("session-dir", 0, &settings.session_dir, "where the samples are (/var/lib/oprofile)", "DIR"),
	CLI_HIDDEN("exclude-dependent", 'x', POPT_ARG_NONE, &exclude_dependent, 0),
	CLI_HIDDEN("verbose", 'V', POPT_ARG_STRING, &verbose, 0),
	CLI_END,
};

static const struct cli_syntax syntax = {
	.usage = "-o DIR [OPTION]... [session:NAME]",
	.summary = "pack a profile for opreport on another machine",
	.options = options,
	.examples = {{"Pack the current profile, and report from the copy.",
		      "oparchive -o saved && opreport -l archive:./saved"}},
	.max_operands = UINT_MAX,
};

int main(int argc, const char **argv)
{
	struct xp_error error;

	settings.specs = cli_parse(&syntax, argc, argv);
	settings.listener = cli_listener;
	if (!directory)
		cli_die("name the archive's directory with -o");
	if (exclude_dependent || verbose)
		cli_say("-x and -V have no meaning any more: the whole profile is archived.");
	cli_tidy_at_end();
	cli_check(xp_write_oparchive(&settings, directory, &error), &error);
	return EXIT_SUCCESS;
}
