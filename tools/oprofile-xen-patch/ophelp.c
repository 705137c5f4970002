// SPDX-License-Identifier: GPL-2.0-or-later
/* ophelp: the events that this CPU can count. */
#include "cli.h"

int main(int argc, const char **argv)
{
	static const struct poptOption options[] = {CLI_END};

	cli_parse(&(struct cli_syntax){.options = options, .usage = "", .examples = "  ophelp | grep -i cache\n"}, argc,
		  argv);
	xp_write_event_list(stdout);
	return cli_close_output(stdout);
}
