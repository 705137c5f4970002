// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof exits: VM exits, hypercalls and steal time. */
#include "reading.h"

#define MAX_CPU_HZ 1e12

static const char *vendor, *cpu_hz;

static const struct poptOption options[] = {
	INPUT_OPTION("what was recorded with --exits (" XP_DEFAULT_FILE "), or a file of xentrace's"),
	BY_OPTION("domain, vcpu, reason, msr, port, mmio, hypercall, symbol", "domain,reason"),
	DOMAIN_OPTION,
	TIME_OPTION,
	CLI_TEXT("vendor", 0, &vendor, "whose exit codes the trace has", "amd|intel"),
	CLI_TEXT("cpu-hz", 0, &cpu_hz, "the rate of its clock", "HZ"),
	OUTPUT_OPTIONS("table|json|csv"),
	SYMBOL_OPTIONS,
	CLI_END,
};

/* A number, which M or G may follow, and then Hz. 0 for NULL. */
static uint64_t parse_hz(const char *text)
{
	char *unit;

	if (!text)
		return 0;

	double hz = strtod(text, &unit);

	if (*unit == 'G') {
		hz *= 1e9;
		unit++;
	} else if (*unit == 'M') {
		hz *= 1e6;
		unit++;
	}

	const bool is_in_range = hz >= 1 && hz < MAX_CPU_HZ; /* false for NaN */

	if (!is_in_range || (*unit && strcmp(unit, "Hz") != 0))
		cli_die("'%s' cannot be the clock rate; give cycles a second, such as 2400000000 or 2.4G", text);
	return (uint64_t)(hz + 0.5);
}

static int run_exits(const char *const *operands)
{
	struct xp_exits_options settings = {.report = reading_settings(), .vendor = vendor};
	struct xp_error error;

	(void)operands;
	settings.cpu_hz = parse_hz(cpu_hz);

	FILE *out = cli_open_output(reading.output);

	cli_check(xp_write_exits(&settings, out, &error), &error);
	return cli_close_output(out);
}

const struct command exits_command = {
	.name = "exits",
	.syntax.usage = "[OPTION]...",
	.syntax.summary = "show VM exits, hypercalls and steal time",
	.syntax.details = INPUT_DETAILS,
	.syntax.options = options,
	.syntax.examples = {{"Trace for five seconds, and show each domain's exits.",
			     "xenoprof record --exits --duration 5 && xenoprof exits"},
			    {"See which MSRs the guests use.", "xenoprof exits --by msr"},
			    {"Read a file that xentrace has written.", "xenoprof exits -i trace.bin --cpu-hz 2.9G"}},
	.run = run_exits,
};
