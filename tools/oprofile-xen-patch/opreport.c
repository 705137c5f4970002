// SPDX-License-Identifier: GPL-2.0-or-later
/* opreport: the profile in OProfile's layouts. */
#include "profile_options.h"

static struct xp_opreport_options settings;
static const char *output;
static int symbols, details, callgraph, long_filenames, no_header;
static int addresses, debug_info, accumulated, reverse, global_percent, xml;

static const struct poptOption options[] = {
	CLI_FLAG("symbols", 'l', &symbols, "list functions, and not only images"),
	CLI_FLAG("details", 'd', &details, "list each function's addresses too"),
	CLI_FLAG("callgraph", 'c', &callgraph, "show each function's callers and callees"),
	CLI_FLAG("xml", 'X', &xml, "write XML"),
	CLI_FLAG("show-address", 'w', &addresses, "show each function's address"),
	CLI_FLAG("debug-info", 'g', &debug_info, "show source files and lines"),
	CLI_FLAG("accumulated", 'a', &accumulated, "show running totals"),
	CLI_TEXT("sort", 's', &settings.sort, "sort by sample, image, app-name, symbol, debug or vma", "LIST"),
	CLI_FLAG("reverse-sort", 'r', &reverse, "reverse the order"),
	CLI_FLAG("global-percent", '%', &global_percent, "make nested percentages relative to the whole"),
	PROFILE_OPTIONS(settings, "leave out smaller rows"),
	CLI_FLAG("long-filenames", 'f', &long_filenames, "show whole paths"),
	CLI_FLAG("no-header", 'n', &no_header, "leave out the headings"),
	CLI_TEXT("output-file", 'o', &output, "write to a file", "FILE"),
	CLI_END,
};

static const struct cli_syntax syntax = {
	.usage = "[OPTION]... [TAG:LIST]... [BINARY]...",
	.summary = "show a profile in the layouts of OProfile",
	.details = PROFILE_DETAILS,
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

	parse_profile_options(&settings, &syntax, argc, argv);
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
	settings.xml = xml;

	FILE *out = cli_open_output(output);

	cli_check(xp_write_opreport(&settings, out, &error), &error);
	return cli_close_output(out);
}
