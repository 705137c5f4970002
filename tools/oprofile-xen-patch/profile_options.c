// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the options that opreport and opannotate share into the library's. */
#include "profile_options.h"

struct profile_arguments profile_arguments;

static bool wants_mangled_names(const char *style)
{
	/* "smart" is taken for OProfile's sake, and is the same as "normal". */
	enum { NORMAL, NONE, SMART };
	static const char *const styles[] = {[NORMAL] = "normal", [NONE] = "none", [SMART] = "smart"};

	return cli_choice(style, "demangling", styles, CLI_COUNT(styles)) == NONE;
}

void parse_profile_options(struct xp_opreport_options *settings, const struct cli_syntax *syntax, int argc,
			   const char **argv)
{
	settings->specs = cli_parse(syntax, argc, argv);
	settings->exclude_dependent = profile_arguments.exclude_dependent;
	settings->mangled = wants_mangled_names(profile_arguments.demangling);
	if (profile_arguments.verbose)
		cli_say("--verbose has no meaning any more, and is not used.");
	settings->threshold = cli_percent(profile_arguments.threshold, "threshold");
	settings->listener = cli_listener;
}
