// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof diff: what changed between two recordings. */
#include "reading.h"

static const struct poptOption options[] = {
	PROFILE_BY_OPTION, DOMAIN_OPTION, TIME_OPTION, OUTPUT_OPTIONS("table|json|csv"), SYMBOL_OPTIONS, CLI_END,
};

static int run_diff(const char *const *operands)
{
	struct staged_output staged;
	struct xp_error error;

	if (!operands[0] || !operands[1])
		cli_die("name two recordings: xenoprof diff BEFORE AFTER");

	struct xp_report_options settings = reading_settings();

	settings.input = operands[0];
	staged_output_open(&staged);

	const bool ok = xp_write_diff(&settings, operands[1], staged.stream, &error);

	return staged_output_finish(&staged, ok, &error);
}

const struct command diff_command = {
	.name = "diff",
	.syntax.usage = "BEFORE AFTER [OPTION]...",
	.syntax.summary = "show what grew and shrank between two recordings",
	.syntax.options = options,
	.syntax.examples = {{"Compare the last recording with the one before it.",
			     "xenoprof diff xenoprof.data.old xenoprof.data --top 20"}},
	.syntax.max_operands = 2,
	.run = run_diff,
};
