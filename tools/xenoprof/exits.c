// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof exits: VM exits and hypercalls. */
#include "reading.h"

static const char *vendor;

static const struct poptOption options[] = {
	INPUT_OPTION("what was recorded with --exits (" XP_DEFAULT_FILE "), or a file of xentrace's"),
	BY_OPTION("domain, vcpu, reason, msr, port, mmio, hypercall, symbol", "domain,reason"),
	DOMAIN_OPTION,
	TIME_OPTION,
	CLI_TEXT("vendor", 0, &vendor, "whose exit codes the trace has", "amd|intel"),
	CPU_HZ_OPTION,
	OUTPUT_OPTIONS("table|json|csv"),
	SYMBOL_OPTIONS,
	CLI_END,
};

static int run_exits(const char *const *operands)
{
	struct xp_exits_options settings = {.report = reading_settings(), .vendor = vendor};
	struct xp_error error;

	(void)operands;
	settings.cpu_hz = reading_cpu_hz();

	FILE *out = cli_open_output(reading.output);

	cli_check(xp_write_exits(&settings, out, &error), &error);
	return cli_close_output(out);
}

const struct command exits_command = {
	.name = "exits",
	.syntax.usage = "[OPTION]...",
	.syntax.summary = "show VM exits and hypercalls, and what they cost",
	.syntax.details = INPUT_DETAILS,
	.syntax.options = options,
	.syntax.examples = {{"Trace for five seconds, and show each domain's exits.",
			     "xenoprof record --exits --duration 5 && xenoprof exits"},
			    {"See which MSRs the guests use.", "xenoprof exits --by msr"},
			    {"Read a file that xentrace has written.", "xenoprof exits -i trace.bin --cpu-hz 2.9G"}},
	.run = run_exits,
};
