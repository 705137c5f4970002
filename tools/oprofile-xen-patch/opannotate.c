// SPDX-License-Identifier: GPL-2.0-or-later
/* opannotate: source or instructions with their samples, in OProfile's layouts. */
#include "profile_options.h"

static struct xp_opreport_options settings;
static int source, assembly;

static const struct poptOption options[] = {
	CLI_FLAG("source", 's', &source, "list the source files"),
	CLI_FLAG("assembly", 'a', &assembly, "list each function's instructions; with -s, among its source"),
	CLI_TEXT("search-dirs", 'd', &settings.search_dirs, "where else to look for source files", "LIST"),
	PROFILE_OPTIONS(settings, "leave out smaller functions, or files"),
	CLI_END,
};

static const struct cli_syntax syntax = {
	.usage = "-s|-a [OPTION]... [TAG:LIST]... [BINARY]...",
	.summary = "show source or instructions with their samples",
	.details = PROFILE_DETAILS,
	.options = options,
	.examples = {{"Show one function's instructions.", "opannotate -a -i _get_page_type"},
		     {"Show the source files that have 5% of a program's samples.", "opannotate -s -t 5 ./server"}},
	.max_operands = UINT_MAX,
};

/* The caller frees it. */
static char *join_arguments(const char *const *argv)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		cli_die("out of memory");
	for (const char *const *word = argv; *word; word++)
		fprintf(stream, "%s%s", word == argv ? "" : " ", *word);
	if (fclose(stream))
		cli_die("out of memory");
	return text;
}

int main(int argc, const char **argv)
{
	static char *command_line;
	struct xp_error error;

	command_line = join_arguments(argv);
	parse_profile_options(&settings, &syntax, argc, argv);
	settings.source = (uint64_t)source;
	settings.assembly = (uint64_t)assembly;
	settings.command_line = command_line;

	FILE *out = cli_open_output(NULL);

	cli_check(xp_write_opannotate(&settings, out, &error), &error);
	free(command_line);
	return cli_close_output(out);
}
