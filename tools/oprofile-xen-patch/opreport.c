// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport: the profile in OProfile's layouts. */
#include "cli.h"

static struct xp_opreport_options settings;
static const char *threshold, *output, *demangling, *verbose;
static int symbols, details, callgraph, long_filenames, no_header;
static int addresses, debug_info, accumulated, reverse, global_percent, exclude_dependent, xml;

static const struct poptOption options[] = {
	CLI_FLAG("symbols", 'l', &symbols, "list functions, and not only images"),
	CLI_FLAG("details", 'd', &details, "list each function's addresses too"),
	CLI_FLAG("callgraph", 'c', &callgraph, "show each function's callers and callees"),
	CLI_FLAG("xml", 'X', &xml, "write XML"),
	CLI_FLAG("show-address", 'w', &addresses, "show each function's address"),
	CLI_FLAG("debug-info", 'g', &debug_info, "show source files and lines"),
	CLI_FLAG("accumulated", 'a', &accumulated, "show running totals"),
	CLI_TEXT("include-symbols", 'i', &settings.include_symbols, "only these functions", "LIST"),
	CLI_TEXT("exclude-symbols", 'e', &settings.exclude_symbols, "all but these", "LIST"),
	CLI_TEXT("sort", 's', &settings.sort, "of sample, image, app-name, symbol, debug and vma", "LIST"),
	CLI_FLAG("reverse-sort", 'r', &reverse, "reverse the order"),
	CLI_FLAG("global-percent", '%', &global_percent, "make nested percentages relative to the whole"),
	CLI_FLAG("exclude-dependent", 'x', &exclude_dependent, "leave out programs' libraries and kernel time"),
	CLI_TEXT("image-path", 'p', &settings.image_paths, "where to look for missing binaries and modules", "LIST"),
	CLI_TEXT("root", 'R', &settings.root, "open no binary outside this directory", "DIR"),
	CLI_TEXT("demangle", 'D', &demangling, "of C++ and Rust names (normal)", "none|normal|smart"),
	{"verbose", 'V', POPT_ARG_STRING | POPT_ARGFLAG_DOC_HIDDEN, &verbose, 0, NULL, NULL},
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
		.usage = "[OPTION]... [archive:|session:|domain:|image:|event:|cpu:|tgid:|tid:LIST]... [BINARY]...",
		.examples = "  opreport -l domain:1\n  opreport -c -t 1 archive:./saved\n  opreport -l { "
			    "session:before } { session:current }\n",
		.most_words = UINT_MAX,
	};
	struct xp_error error;

	settings.specs = cli_parse(&syntax, argc, argv);
	settings.symbols = symbols;
	settings.details = details;
	settings.callgraph = callgraph;
	settings.long_filenames = long_filenames;
	settings.no_header = no_header;
	settings.addresses = addresses;
	settings.debug_info = debug_info;
	settings.accumulated = accumulated;
	settings.reverse = reverse;
	settings.global_percent = global_percent;
	settings.exclude_dependent = exclude_dependent;
	settings.xml = xml;
	settings.mangled =
		cli_choice(demangling, "demangling", (const char *const[]){"normal", "none", "smart"}, 3) == 1;
	if (verbose)
		cli_say("--verbose has no meaning any more, and is not used.");
	settings.threshold = threshold ? parse_threshold(threshold) : 0;
	settings.listener = cli_listener;

	FILE *out = cli_open_output(output);

	cli_check(xp_write_opreport(&settings, out, &error), &error);
	return cli_close_output(out);
}
