// SPDX-License-Identifier: GPL-2.0-or-later
/* ophelp: the events that this CPU can count. */
#include "cli.h"

static const struct poptOption options[] = {CLI_END};

static const struct cli_syntax syntax = {
	.usage = "[OPTION]",
	.summary = "show the events that opcontrol can count",
	.options = options,
	.examples = {{"Find the events about caches.", "ophelp | grep -i cache"}},
};

int main(int argc, const char **argv)
{
	cli_parse(&syntax, argc, argv);
	xp_write_event_list(stdout);
	return cli_close_output(stdout);
}
