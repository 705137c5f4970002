// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof waits: who waited for a CPU, and for whom. */
#include "reading.h"

static const struct poptOption options[] = {
	INPUT_OPTION("what was recorded with --waits or --exits (" XP_DEFAULT_FILE "), or a file of xentrace's"),
	DOMAIN_OPTION,
	TIME_OPTION,
	CPU_HZ_OPTION,
	OUTPUT_OPTIONS("table|json|csv"),
	CLI_END,
};

static int run_waits(const char *const *operands)
{
	const struct xp_waits_options settings = {.report = reading_settings(), .cpu_hz = reading_cpu_hz()};
	struct xp_error error;

	(void)operands;

	FILE *out = cli_open_output(reading.output);

	cli_check(xp_write_waits(&settings, out, &error), &error);
	return cli_close_output(out);
}

const struct command waits_command = {
	.name = "waits",
	.syntax.usage = "[OPTION]...",
	.syntax.summary = "show who waited for a CPU, and for whom",
	.syntax.details = INPUT_DETAILS,
	.syntax.options = options,
	.syntax.examples = {{"Trace for ten seconds, and see why a guest is slow.",
			     "xenoprof record --waits --duration 10 && xenoprof waits --domain web"},
			    {"Read a file that xentrace has written.", "xenoprof waits -i trace.bin --cpu-hz 2.9G"}},
	.run = run_waits,
};
