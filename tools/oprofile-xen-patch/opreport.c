// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport: the profile in OProfile's layouts. */
#include "cli.h"

static struct xp_opreport_options settings;
static const char *threshold, *output;
static int symbols, details, callgraph, long_filenames, no_header;

static const struct poptOption options[] = {
	CLI_FLAG("symbols", 'l', &symbols, "list functions, and not only images"),
	CLI_FLAG("details", 'd', &details, "list each function's addresses too"),
	CLI_FLAG("callgraph", 'c', &callgraph, "show each function's callers and callees"),
	CLI_TEXT("separate", 0, &settings.separate,
		 "a column for each domain, cpu or thread; lib or kernel to group by program", "LIST"),
	CLI_TEXT("merge", 'm', &settings.merge, "undo a separation: cpu, lib, tid, tgid, domain or all", "LIST"),
	CLI_TEXT("threshold", 't', &threshold, "leave out smaller rows", "PERCENT"),
	CLI_FLAG("long-filenames", 'f', &long_filenames, "show whole paths"),
	CLI_FLAG("no-header", 'n', &no_header, "leave out the headings"),
	CLI_TEXT("output-file", 'o', &output, "write to a file", "FILE"),
	CLI_TEXT("session-dir", 0, &settings.session_dir, "where the samples are (/var/lib/oprofile)", "DIR"),
	CLI_END,
};

static double parse_threshold(const char *text)
{
	char *end;
	const double percent = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%") != 0) || !(percent >= 0 && percent <= 100))
		cli_die("'%s' cannot be the threshold; give a percentage from 0 to 100", text);
	return percent;
}

int main(int argc, const char **argv)
{
	const struct cli_syntax syntax = {
		.options = options,
		.usage = "[OPTION]... [domain:|session:|image:|event:|cpu:|tgid:|tid:LIST]... [BINARY]...",
		.most_words = UINT_MAX,
	};
	struct xp_error error;

	settings.specs = cli_parse(&syntax, argc, argv);
	settings.symbols = symbols;
	settings.details = details;
	settings.callgraph = callgraph;
	settings.long_filenames = long_filenames;
	settings.no_header = no_header;
	settings.threshold = threshold ? parse_threshold(threshold) : 0;
	settings.listener = cli_listener;

	FILE *out = cli_open_output(output);

	cli_check(xp_write_opreport(&settings, out, &error), &error);
	return cli_close_output(out);
}
