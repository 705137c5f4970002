// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof report. */
#include "commands.h"

static struct xp_report_options settings;
static const char *format, *output, *top;

static const struct poptOption options[] = {
	CLI_TEXT("input", 'i', &settings.input, "a recording (" DEFAULT_FILE "), or a session directory", "FILE"),
	CLI_TEXT("by", 0, &settings.keys,
		 "of domain, vcpu, cpu, mode, process, image, symbol and event (domain,image,symbol)", "KEY,..."),
	CLI_TEXT("domain", 0, &settings.domains, "only these ids and names", "LIST"),
	CLI_TEXT("time", 0, &settings.time, "only these seconds of the run", "FROM,TO"),
	CLI_TEXT("xen", 0, &settings.images.xen, "Xen's symbols: xen-syms", "FILE"),
	CLI_TEXTS("image", 0, &settings.images.kernels, "a domain's vmlinux, System.map or kallsyms", "DOMAIN=FILE"),
	CLI_TEXT("format", 0, &format, "the kind of output (table)", "table|json|folded"),
	CLI_TEXT("top", 'n', &top, "show only the first rows of a table", "N"),
	CLI_TEXT("output", 'o', &output, "write to a file", "FILE"),
	CLI_END,
};

static enum xp_format parse_format(const char *name)
{
	static const char *const names[] = {
		[XP_FORMAT_TABLE] = "table", [XP_FORMAT_JSON] = "json", [XP_FORMAT_FOLDED] = "folded"};

	for (size_t i = 0; i < XP_COUNT(names); i++)
		if (!strcmp(name, names[i]))
			return (enum xp_format)i;
	cli_die("there is no format '%s'; choose table, json or folded", name);
}

int report_command(int argc, const char **argv)
{
	struct xp_error error;

	cli_parse(&(struct cli_syntax){.options = options, .usage = "[OPTION]..."}, argc, argv);
	settings.input = settings.input ? settings.input : DEFAULT_FILE;
	settings.format = format ? parse_format(format) : XP_FORMAT_TABLE;
	settings.max_rows = cli_number(top, "number of rows", 1, UINT_MAX);
	settings.listener = cli_listener;

	struct xp_report *report = xp_report_open(&settings, &error);

	cli_check(report, &error);

	FILE *out = cli_open_output(output);
	const bool ok = xp_report_write(report, out, &error);

	xp_report_close(report);
	cli_check(ok, &error);
	return cli_close_output(out);
}
