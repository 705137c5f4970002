/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options that choose and name a profile's samples, which opreport and opannotate both take. */
#ifndef PROFILE_OPTIONS_H
#define PROFILE_OPTIONS_H

#include "cli.h"

/* Those that are not as the library takes them. */
struct profile_arguments {
	const char *threshold, *demangling, *verbose;
	int exclude_dependent;
};

extern struct profile_arguments profile_arguments;

#define PROFILE_OPTIONS(settings, threshold_help) \
	CLI_TEXT("include-symbols", 'i', &(settings).include_symbols, "only these functions", "LIST"), \
		CLI_TEXT("exclude-symbols", 'e', &(settings).exclude_symbols, "all but these", "LIST"), \
		CLI_FLAG("exclude-dependent", 'x', &profile_arguments.exclude_dependent, \
			 "leave out programs' libraries and kernel time"), \
		CLI_TEXT("image-path", 'p', &(settings).image_paths, "where to look for missing binaries and modules", \
			 "LIST"), \
		CLI_TEXT("root", 'R', &(settings).root, "open no binary outside this directory", "DIR"), \
		CLI_TEXT("demangle", 'D', &profile_arguments.demangling, "how to show C++ and Rust names (normal)", \
			 "none|normal|smart"), \
		CLI_HIDDEN("verbose", 'V', POPT_ARG_STRING, &profile_arguments.verbose, 0), \
		CLI_TEXT("separate", 0, &(settings).separate, \
			 "a column for each domain, cpu or thread; lib or kernel to group by program", "LIST"), \
		CLI_TEXT("merge", 'm', &(settings).merge, "undo a separation: cpu, lib, tid, tgid, domain or all", \
			 "LIST"), \
		CLI_TEXT("threshold", 't', &profile_arguments.threshold, threshold_help, "PERCENT"), \
		CLI_TEXT("session-dir", 0, &(settings).session_dir, "where the samples are (/var/lib/oprofile)", \
			 "DIR")

#define PROFILE_DETAILS \
	"Each TAG:LIST chooses a part of the samples. The tags are archive, session, domain, image, event, cpu, tgid " \
	"and tid."

/* Parse a command line that has those, and fill in what they stand for. It exits if a value is bad. */
void parse_profile_options(struct xp_opreport_options *settings, const struct cli_syntax *syntax, int argc,
			   const char **argv);

#endif
