// SPDX-License-Identifier: GPL-2.0-or-later
/* The commands that read a recording: report, diff, exits and archive. */
#include <unistd.h>

#include "commands.h"

#define INPUT(help) CLI_TEXT("input", 'i', &settings.input, help, "FILE")
#define KEYS \
	CLI_TEXT("by", 0, &settings.keys, \
		 "of domain, vcpu, cpu, mode, process, image, symbol, line and event (domain,image,symbol)", \
		 "KEY,...")
#define DOMAINS CLI_TEXT("domain", 0, &settings.domains, "only these ids and names", "LIST")
#define TIME CLI_TEXT("time", 0, &settings.time, "only these seconds of the run", "FROM,TO")
#define OUTPUT(formats) \
	CLI_TEXT("format", 0, &format, "the kind of output (table)", formats), \
		CLI_TEXT("top", 'n', &top, "show only the first rows of a table", "N"), \
		CLI_TEXT("output", 'o', &output, "write to a file", "FILE")
#define IMAGES \
	IMAGE_OPTIONS(settings.images), \
		CLI_TEXT("symfs", 0, &settings.images.symfs, "open no image outside this directory", "DIR")

static struct xp_report_options settings;
static const char *format, *output, *top;
static struct xp_error error;

static void complete_settings(void)
{
	static const char *const formats[] = {
		[XP_FORMAT_TABLE] = "table", [XP_FORMAT_JSON] = "json", [XP_FORMAT_FOLDED] = "folded",
		[XP_FORMAT_CSV] = "csv",     [XP_FORMAT_HTML] = "html", [XP_FORMAT_PPROF] = "pprof",
		[XP_FORMAT_TRACE] = "trace"};

	settings.input = settings.input ? settings.input : DEFAULT_FILE;
	settings.format = cli_choice(format, "format", formats, XP_COUNT(formats));
	settings.max_rows = cli_number(top, "number of rows", 1, UINT_MAX);
	settings.listener = cli_listener;
	settings.progress = cli_progress;
	settings.colour = !output && cli_wants_colour(stdout);
}

int report_command(int argc, const char **argv)
{
	static const struct poptOption options[] = {
		INPUT("a recording (" DEFAULT_FILE "), a session directory or an archive"),
		KEYS,
		DOMAINS,
		TIME,
		OUTPUT("table|json|csv|folded|html|pprof|trace"),
		IMAGES,
		CLI_END,
	};

	cli_parse(&(struct cli_syntax){.options = options,
				       .usage = "[OPTION]...",
				       .examples = "  xenoprof report --top 20\n  xenoprof report --domain web --by "
						   "process,symbol\n  xenoprof report --format html -o report.html\n"},
		  argc, argv);
	complete_settings();
	if (settings.format == XP_FORMAT_PPROF && !output && isatty(STDOUT_FILENO))
		cli_die("pprof's format is binary; name a file for it with -o");

	struct xp_report *report = xp_report_open(&settings, &error);

	cli_check(report, &error);

	FILE *out = cli_open_output(output);
	const bool ok = xp_report_write(report, out, &error);

	xp_report_close(report);
	cli_check(ok, &error);
	return cli_close_output(out);
}

/* Made in memory first, so that an error leaves an earlier file as it was. */
static FILE *begin_output(char **text, size_t *size)
{
	FILE *memory = open_memstream(text, size);

	if (!memory)
		cli_die("out of memory");
	return memory;
}

static int end_output(bool ok, FILE *memory, char **text, const size_t *size)
{
	ok = (!fclose(memory) || xp_no_memory(&error)) && ok;

	FILE *out = ok ? cli_open_output(output) : NULL;

	if (out)
		fwrite(*text, 1, *size, out);
	free(*text);
	cli_check(ok, &error);
	return cli_close_output(out);
}

int diff_command(int argc, const char **argv)
{
	static const struct poptOption options[] = {KEYS, DOMAINS, TIME, OUTPUT("table|json|csv"), IMAGES, CLI_END};
	const char *const *inputs =
		cli_parse(&(struct cli_syntax){.options = options,
					       .usage = "BEFORE AFTER [OPTION]...",
					       .examples = "  xenoprof diff xenoprof.data.old xenoprof.data --top 20\n",
					       .most_words = 2},
			  argc, argv);
	char *text;
	size_t size;

	if (!inputs[0] || !inputs[1])
		cli_die("name two recordings: xenoprof diff BEFORE AFTER");
	settings.input = inputs[0];
	complete_settings();

	FILE *memory = begin_output(&text, &size);

	return end_output(xp_write_diff(&settings, inputs[1], memory, &error), memory, &text, &size);
}

static uint64_t parse_hz(const char *text)
{
	char *end;
	const double number = strtod(text, &end), hz = number * (*end == 'G' ? 1e9 : *end == 'M' ? 1e6 : 1);

	end += *end == 'G' || *end == 'M';
	if (!(hz >= 1 && hz < 1e12) || (*end && strcmp(end, "Hz") != 0))
		cli_die("'%s' cannot be the clock rate; give cycles a second, such as 2400000000 or 2.4G", text);
	return (uint64_t)(hz + 0.5);
}

int exits_command(int argc, const char **argv)
{
	static const char *vendor, *hz;
	static const struct poptOption options[] = {
		INPUT("a recording made with --exits (" DEFAULT_FILE "), or a file of xentrace's"),
		CLI_TEXT("by", 0, &settings.keys,
			 "of domain, vcpu, reason, msr, port, mmio, hypercall and symbol (domain,reason)", "KEY,..."),
		DOMAINS,
		CLI_TEXT("vendor", 0, &vendor, "whose exit codes the trace has", "amd|intel"),
		CLI_TEXT("cpu-hz", 0, &hz, "the rate of its clock", "HZ"),
		OUTPUT("table|json|csv"),
		IMAGES,
		CLI_END,
	};
	char *text;
	size_t size;

	cli_parse(&(struct cli_syntax){.options = options,
				       .usage = "[OPTION]...",
				       .examples =
					       "  xenoprof record --exits --duration 5 && xenoprof exits\n  xenoprof "
					       "exits --by msr\n  xenoprof exits -i trace.bin --cpu-hz 2.9G\n"},
		  argc, argv);
	complete_settings();

	const struct xp_exits_options exits = {settings, vendor, hz ? parse_hz(hz) : 0};
	FILE *memory = begin_output(&text, &size);

	return end_output(xp_write_exits(&exits, memory, &error), memory, &text, &size);
}

int archive_command(int argc, const char **argv)
{
	static const struct poptOption options[] = {
		INPUT("a recording (" DEFAULT_FILE "), or a session directory"),
		CLI_TEXT("output", 'o', &output, "a new directory, or a tar file (xenoprof-archive.tar)", "FILE"),
		IMAGES,
		CLI_END,
	};

	cli_parse(&(struct cli_syntax){.options = options,
				       .usage = "[OPTION]...",
				       .examples = "  xenoprof archive -o host.tar.gz\n  mkdir host && tar -xf "
						   "host.tar.gz -C host && xenoprof report -i host\n"},
		  argc, argv);
	complete_settings();
	output = output ? output : "xenoprof-archive.tar";
	cli_check(xp_write_archive(&settings, output, &error), &error);
	cli_say("The archive is %s. Once it is a directory, read it with: xenoprof report -i DIRECTORY", output);
	return 0;
}
