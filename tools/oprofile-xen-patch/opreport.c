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
	CLI_TEXT("sort", 's', &settings.sort, "sort by sample, image, app-name, symbol, debug or vma", "LIST"),
	CLI_FLAG("reverse-sort", 'r', &reverse, "reverse the order"),
	CLI_FLAG("global-percent", '%', &global_percent, "make nested percentages relative to the whole"),
	CLI_FLAG("exclude-dependent", 'x', &exclude_dependent, "leave out programs' libraries and kernel time"),
	CLI_TEXT("image-path", 'p', &settings.image_paths, "where to look for missing binaries and modules", "LIST"),
	CLI_TEXT("root", 'R', &settings.root, "open no binary outside this directory", "DIR"),
	CLI_TEXT("demangle", 'D', &demangling, "how to show C++ and Rust names (normal)", "none|normal|smart"),
	CLI_HIDDEN("verbose", 'V', POPT_ARG_STRING, &verbose, 0),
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

static bool wants_mangled_names(const char *style)
{
	/* "smart" is taken for OProfile's sake, and is the same as "normal". */
	enum { NORMAL, NONE, SMART };
	static const char *const styles[] = {[NORMAL] = "normal", [NONE] = "none", [SMART] = "smart"};

	return cli_choice(style, "demangling", styles, CLI_COUNT(styles)) == NONE;
}

static const struct cli_syntax syntax = {
	.usage = "[OPTION]... [TAG:LIST]... [BINARY]...",
	.summary = "show a profile in the layouts of OProfile",
	.details = "Each TAG:LIST chooses a part of the samples. The tags are archive, session, domain, image, event, "
		   "cpu, tgid and tid.",
	.options = options,
	.examples = {{"List the functions of one guest.", "opreport -l domain:1"},
		     {"Show callers and callees from an archive, without rows below 1%.",
		      "opreport -c -t 1 archive:./saved"},
		     {"Compare the current profile with a saved one.",
		      "opreport -l { session:before } { session:current }"}},
	.max_operands = UINT_MAX,
};

int main(int argc, const char **argv)
{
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
	settings.mangled = wants_mangled_names(demangling);
	if (verbose)
		cli_say("--verbose has no meaning any more, and is not used.");
	settings.threshold = cli_percent(threshold, "threshold");
	settings.listener = cli_listener;

	FILE *out = cli_open_output(output);

	cli_check(xp_write_opreport(&settings, out, &error), &error);
	return cli_close_output(out);
}
