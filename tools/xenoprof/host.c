// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof list and xenoprof doctor: what this host offers. */
#include "commands.h"

static const struct poptOption list_options[] = {CLI_END};

static int run_list(const char *const *operands)
{
	(void)operands;
	xp_write_event_list(stdout);
	return cli_close_output(stdout);
}

const struct command list_command = {
	.name = "list",
	.syntax.usage = "[OPTION]",
	.syntax.summary = "show the events that can be counted",
	.syntax.options = list_options,
	.syntax.examples = {{"Find the events about caches.", "xenoprof list | grep -i cache"}},
	.run = run_list,
};

static int self_test;

static const struct poptOption doctor_options[] = {
	CLI_FLAG("self-test", 0, &self_test, "check that each CPU's counters count and interrupt"),
	CLI_END,
};

static int run_doctor(const char *const *operands)
{
	struct xp_error error;

	(void)operands;
	cli_check(xp_write_diagnosis(stdout, self_test, &error), &error);
	return cli_close_output(stdout);
}

const struct command doctor_command = {
	.name = "doctor",
	.syntax.usage = "[OPTION]...",
	.syntax.summary = "show what this host offers, and test its counters",
	.syntax.options = doctor_options,
	.syntax.examples = {{"Check a new host, its counters included.", "xenoprof doctor --self-test"}},
	.run = run_doctor,
};
