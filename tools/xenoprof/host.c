// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof list and xenoprof doctor: what this host offers. */
#include "commands.h"

int list_command(int argc, const char **argv)
{
	static const struct poptOption options[] = {CLI_END};

	cli_parse(
		&(struct cli_syntax){.options = options, .usage = "", .examples = "  xenoprof list | grep -i cache\n"},
		argc, argv);
	xp_write_event_list(stdout);
	return cli_close_output(stdout);
}

int doctor_command(int argc, const char **argv)
{
	static int self_test;
	static const struct poptOption options[] = {
		CLI_FLAG("self-test", 0, &self_test, "check that each CPU's counters count and interrupt"),
		CLI_END,
	};
	struct xp_error error;

	cli_parse(&(struct cli_syntax){.options = options,
				       .usage = "[OPTION]...",
				       .examples = "  xenoprof doctor --self-test\n"},
		  argc, argv);
	cli_check(xp_write_diagnosis(stdout, self_test, &error), &error);
	return cli_close_output(stdout);
}
